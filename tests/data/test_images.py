"""Every kind of image file comes back as the same kind."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import trees
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

import eedcli
from eedcli.data.images import png
from eedcli.data.images.decode import decode
from eedcli.data.images.encode import encode
from eedcli.data.images.picture import Picture
from eedcli.errors import BadFile

RGB = trees.photo("", 21, 34)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def diffused(eed):
    def run(name, *flags):
        eed("diffuse", "src", "dst", "--steps", 20, *flags)
        return Path("dst", name)

    Path("src").mkdir()
    return run


def expected(pixels):
    return eedcli.diffuse(pixels, steps=20)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "ppm", "webp"])
def test_lossless(diffused, suffix):
    Image.fromarray(RGB).save(f"src/a.{suffix}", lossless=True)
    with Image.open(diffused(f"a.{suffix}")) as result, Image.open(f"src/a.{suffix}") as source:
        assert result.format == source.format
        assert np.array_equal(result, expected(RGB))


def test_jpeg_keeps_all_it_can(diffused):
    trees.put("src", "a.JPEG", RGB)
    with Image.open(diffused("a.JPEG")) as result:
        assert {value for table in result.quantization.values() for value in table} == {1}
        assert {layer[1:3] for layer in result.layer} == {(1, 1)}


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_read_by_content(diffused, format):
    Image.fromarray(RGB).save("src/a.jpg", format)
    with Image.open(diffused("a.jpg")) as result:
        assert result.format == {"PNG": "PNG", "GIF": "JPEG"}[format]


@pytest.mark.parametrize(
    ("mode", "suffix", "result"),
    [
        ("L", "png", "L"),
        ("L", "jpg", "L"),
        ("1", "png", "L"),
        ("P", "png", "RGB"),
        ("CMYK", "jpg", "RGB"),
    ],
)
def test_modes(diffused, mode, suffix, result):
    Image.fromarray(RGB).convert(mode).save(f"src/a.{suffix}", icc_profile=PROFILE)
    with Image.open(diffused(f"a.{suffix}")) as image:
        assert image.mode == result
        assert ("icc_profile" in image.info) == (mode != "CMYK")


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_alpha_is_carried(diffused, suffix):
    rgba = np.dstack([RGB, trees.photo("a", 21, 34)[..., 0] // 64 * 64])
    Image.fromarray(rgba).save(f"src/a.{suffix}", lossless=True, exact=True)
    assert np.array_equal(
        trees.pixels(diffused(f"a.{suffix}")), np.dstack([expected(RGB), rgba[..., 3]])
    )


@pytest.mark.parametrize("grey", [RGB[..., 0], RGB[..., 0].astype(np.uint16) * 257])
def test_transparent_value_becomes_alpha(diffused, grey):
    Image.fromarray(grey).save("src/a.png", transparency=int(grey[0, 0]))
    alpha = cv2.imread(str(diffused("a.png")), cv2.IMREAD_UNCHANGED)[..., 3]
    assert np.array_equal(alpha == 0, grey == grey[0, 0])


@pytest.mark.parametrize(
    ("suffix", "channels"),
    [("png", 1), ("png", 3), ("png", 4), ("tif", 1), ("tif", 3), ("ppm", 3), ("pgm", 1)],
)
def test_sixteen_bits(diffused, suffix, channels):
    deep = np.dstack([RGB, RGB])[..., :channels].astype(np.uint16) * 256 + 99
    cv2.imwrite(f"src/a.{suffix}", deep)
    result = np.atleast_3d(cv2.imread(str(diffused(f"a.{suffix}")), cv2.IMREAD_UNCHANGED))
    assert result.dtype == np.uint16
    assert np.abs(result.astype(int) - expected(deep)).max() <= 1


def test_twelve_bits_need_a_white_level(eed, diffused):
    trees.put("src", "a.png", np.rint(RGB[..., 0] * (4095 / 255)).astype(np.uint16))
    assert "--white-level 4095" in eed("diffuse", "src", "dst", status=2).err
    assert (
        "above --white-level" in eed("diffuse", "src", "low", "--white-level", 1023, status=1).err
    )
    result = trees.pixels(diffused("a.png", "--white-level", 4095)) * (255 / 4095)
    assert np.abs(result - expected(RGB[..., 0])).max() < 0.7


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_every_loader_sees_what_it_saw(diffused, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    name = f"a.{suffix}"
    Image.fromarray(RGB).save(f"src/{name}", exif=exif, icc_profile=PROFILE, lossless=True)
    result = diffused(name)
    loaders = [
        trees.pixels,
        lambda p: ImageOps.exif_transpose(Image.open(p)),
        lambda p: cv2.imdecode(np.fromfile(p, np.uint8), cv2.IMREAD_COLOR),
    ]
    for load in loaders + [tifffile.imread] * (suffix == "tif"):
        before, after = np.asarray(load(f"src/{name}")), np.asarray(load(result))
        assert np.abs(after.astype(int) - expected(before)).max() <= 4
    with Image.open(result) as image:
        assert image.info["icc_profile"] == PROFILE


def test_bad_files_fail_by_name_and_the_rest_go_on(eed):
    good = trees.put("src", "good.png").read_bytes()
    frames = [Image.fromarray(trees.photo(name)) for name in "ab"]
    frames[0].save("src/pages.tif", save_all=True, append_images=frames[1:])
    frames[0].save("src/moving.png", save_all=True, append_images=frames[1:])
    frames[0].save("src/palette.gif")
    tifffile.imwrite("src/float.tif", np.zeros((4, 4), np.float32))
    huge = png.chunk(b"IHDR", (60_000).to_bytes(4) * 2 + good[24:29])
    for name, data in {
        "cut": good[:900],
        "empty": b"",
        "text": b"hello",
        "huge": good[:8] + huge + good[33:],
    }.items():
        trees.put("src", f"{name}.png", data)
    Path("src/dangling.png").symlink_to("nowhere")
    outcome = eed("diffuse", "src", "dst", "--steps", 2, status=1)
    causes = {
        "pages.tif": "multi-page",
        "moving.png": "animated",
        "palette.gif": "--format png",
        "float.tif": "float32",
        "cut.png": "truncated",
        "empty.png": "empty",
        "text.png": "not an image",
        "huge.png": "limit",
        "dangling.png": "link to nothing",
    }
    reported = dict(
        line.split(": ", 2)[1:] for line in outcome.err.splitlines() if line.startswith("eed:")
    )
    assert all(cause in reported[name] for name, cause in causes.items()), reported
    assert list(trees.contents("dst")) == ["good.png"]


@given(
    st.sampled_from(["PNG", "TIFF", "BMP", "PPM"]),
    st.tuples(st.integers(1, 9), st.sampled_from([1, 7, 20_001]), st.sampled_from([1, 3])),
    st.sampled_from([np.uint8, np.uint16]),
    st.booleans(),
)
def test_round_trip(format, shape, dtype, has_alpha):
    dtype, has_alpha = np.uint8 if format == "BMP" else dtype, has_alpha and format != "PPM"
    white, rng = np.iinfo(dtype).max, np.random.default_rng(0)
    has_alpha = has_alpha and (shape[2] == 3 or format == "PNG")
    alpha = rng.integers(1, white, shape[:2], dtype) if has_alpha else None
    picture = Picture(rng.integers(0, white, shape, dtype), alpha, white)
    back = decode(encode(picture, format))
    assert (back.colour == picture.colour).all()
    assert np.array_equal(back.alpha, alpha)


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM"]), st.integers(0, 2**32))
def test_damage_is_never_a_traceback(format, seed):
    file, rng = io.BytesIO(), np.random.default_rng(seed)
    Image.fromarray(RGB).save(file, format)
    data = np.frombuffer(file.getvalue(), np.uint8).copy()
    data[rng.integers(0, 150, 2)] = rng.integers(0, 256, 2)
    try:
        assert decode(data.tobytes()).colour.ndim == 3
    except BadFile as error:
        assert str(error)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_with_white_as_zero_and_an_overview(eed, dtype):
    stored = trees.photo()[..., 0].astype(dtype) * (np.iinfo(dtype).max // 255)
    with tifffile.TiffWriter("a.tif") as file:
        file.write(stored, photometric="miniswhite")
        file.write(stored[::2, ::2], photometric="miniswhite", subfiletype=1)
    eed("diffuse", "a.tif", "b.tif", "--steps", 1)
    with tifffile.TiffFile("b.tif") as file:
        [page] = file.pages
        assert page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        assert np.corrcoef(page.asarray().ravel(), stored.ravel())[0, 1] > 0.9
    eed("diffuse", "a.tif", "b.png", "--steps", 1)
    assert np.corrcoef(trees.pixels("b.png").ravel(), stored.ravel())[0, 1] < -0.9


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_2000_keeps_sixteen_bits(channels):
    stored = trees.photo()[..., :channels].astype(np.uint16) * 257 + 1
    data = cv2.imencode(".jp2", stored, [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000])[1]
    assert np.array_equal(decode(data.tobytes()).colour[..., ::-1], stored)
