"""Image files to pictures, by content. Pillow reads them; OpenCV the 16-bit colour that Pillow
would silently cut to 8 bits."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from eedcli.data.images import png
from eedcli.data.images.modes import working_pixels
from eedcli.data.images.orientation import UPRIGHT, Size, as_stored, upright_size
from eedcli.data.images.picture import Picture
from eedcli.data.tree import File
from eedcli.errors import BadFile, EedError, cause_of

MAX_PIXELS = 160_000_000
MAX_SIDE = 65_500
MAX_FILE_BYTES = 2_000_000_000
READABLE = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")

ORIENTATION = ExifTags.Base.Orientation
_PHOTOMETRIC = ExifTags.Base.PhotometricInterpretation
_JPEG2000_SIZE = b"\xff\x4f\xff\x51"  # the segment with the bits of each component, less one
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42113)

# Our own limit stands in for the first, and odd EXIF data are carried over, not judged.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


@contextmanager
def opened(file: BinaryIO) -> Iterator[Any]:
    """A Pillow image whose header is read and within the limits. Every fault becomes BadFile."""
    too_large = f"larger than the limits of {MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side"
    try:
        with Image.open(file, formats=READABLE) as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                raise BadFile(too_large)
            yield image
    except Image.DecompressionBombError:
        raise BadFile(too_large) from None
    except UnidentifiedImageError:
        empty = file.seek(0, io.SEEK_END) == 0
        raise BadFile("the file is empty" if empty else "not an image that eed can read") from None
    except (EedError, MemoryError):
        raise
    except Exception as error:  # Decoders raise a dozen types for damaged files.
        raise BadFile(f"damaged image: {cause_of(error)}") from None


def is_deep(image: Any) -> bool:
    """Whether the file has more than 8 bits a sample. Ask before the pixels are loaded."""
    if image.format == "TIFF":
        return bool(max(image.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))) > 8)
    if image.format == "JPEG2000":
        image.fp.seek(0)
        header = image.fp.read(1 << 20)
        return bool(header[header.index(_JPEG2000_SIZE) + 42] & 0x7F >= 8)
    if image.format == "PPM" and image.tile[0].codec_name != "raw" and image.mode != "1":
        return bool(image.tile[0].args[-1] > 255)
    return bool(image.mode[0] == "I" or (image.format == "PNG" and ";16" in image.tile[0].args))


def decode(data: bytes, white_level: int | None = None) -> Picture:
    """`white_level` is the value of white in 16-bit files."""
    with opened(io.BytesIO(data)) as image:
        if _has_more_pictures(image):
            raise BadFile("animated or multi-page; split it, or carry it over with --keep")
        format = "JPEG" if image.format == "MPO" else image.format
        deep = is_deep(image)
        orientation = orientation_of(image)
        inverted = format == "TIFF" and image.tag_v2.get(_PHOTOMETRIC) == 0
        native = _tiff_tags(image) if format == "TIFF" else ()
        if deep and format == "PPM":
            pixels, white = _with_opencv(data), _netpbm_white(data)
        else:
            image.load()
            deep_colour = deep and image.mode[0] not in "IF"
            pixels = _with_opencv(data) if deep_colour else working_pixels(image)
            white = 65535 if deep else 255
        _check_samples(image, pixels)
        metadata = {k: v for k in ("exif", "icc_profile", "dpi", "xmp") if (v := image.info.get(k))}
        misfit_profile = image.mode in ("CMYK", "LAB")
        if format == "PNG":
            pixels = _grey_transparency(data, pixels)
            misfit_profile = deep and data[png.BIT_DEPTH_OFFSET + 1] == 4  # grey, read as RGBA
            kinds = (png.DESCRIPTIVE | png.TEXT) - ({b"iCCP"} if misfit_profile else set())
            native = tuple(png.chunks(data, kinds))
    if misfit_profile:
        metadata.pop("icc_profile", None)
    if format == "TIFF" and orientation != UPRIGHT:  # Both libraries turn a TIFF as they read it.
        pixels = as_stored(pixels, orientation)
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        metadata["exif"] = exif.tobytes()
    has_alpha = pixels.shape[2] in (2, 4)
    colour, alpha = (pixels[..., :-1], pixels[..., -1]) if has_alpha else (pixels, None)
    if deep and white_level and colour.max() > white_level:
        raise BadFile(f"it has values up to {colour.max()}, above --white-level {white_level}")
    white = (deep and white_level) or white
    if inverted and deep:  # Pillow does this for 8 bits only.
        colour = white - colour
    return Picture(colour, alpha, white, format, metadata, native, orientation, inverted)


def _has_more_pictures(image: Any) -> bool:
    """Previews do not count: the second frame of a camera's JPEG, or a TIFF's overviews."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    import tifffile

    image.fp.seek(0)
    with tifffile.TiffFile(io.BytesIO(image.fp.read())) as tiff:
        return any(not page.aspage().subfiletype & 0b101 for page in tiff.pages[1:])


def orientation_of(image: Any) -> int:
    """From the header. Ask before the pixels are loaded."""
    found: Any = None
    if image.format == "TIFF":
        found = image.tag_v2.get(ORIENTATION)
    elif image.info.keys() & {"exif", "xmp", "Raw profile type exif"}:
        with suppress(Exception):  # Damaged EXIF data raise anything, and turn nothing.
            # The base class's method, since that of PNG would decode the pixels.
            found = Image.Image.getexif(image).get(ORIENTATION)
    return int(found) if found in range(1, 9) else UPRIGHT


def _with_opencv(data: bytes) -> NDArray[Any]:
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise BadFile("damaged image: its 16-bit samples cannot be decoded")
    return pixels[..., None] if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def _netpbm_white(data: bytes) -> int:
    return int(re.sub(rb"#.*", b" ", data[:4096]).split()[3])


def _check_samples(image: Any, pixels: NDArray[Any]) -> None:
    if pixels.dtype not in (np.uint8, np.uint16):
        raise BadFile(f"{pixels.dtype} samples have no known white; save it with 8 or 16 bits")
    if image.format == "TIFF":
        bands = image.tag_v2.get(ExifTags.Base.SamplesPerPixel, 1)
        if bands > pixels.shape[2] and image.mode != "CMYK":
            raise BadFile(f"it has {bands} bands, and only grey or RGB with alpha can be kept")
        is_planar = bands > 1 and image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2
        if pixels.dtype == np.uint16 and (image.mode == "CMYK" or is_planar):
            raise BadFile("16-bit TIFF must be grey or interleaved RGB; convert it first")


def _grey_transparency(data: bytes, pixels: NDArray[Any]) -> NDArray[Any]:
    """Pillow misses the transparent value of grey PNGs that do not have 8 bits."""
    depth, colour_type = data[png.BIT_DEPTH_OFFSET : png.BIT_DEPTH_OFFSET + 2]
    for chunk in png.chunks(data, {b"tRNS"}) if colour_type == 0 else ():
        top = np.iinfo(pixels.dtype).max
        transparent = int.from_bytes(png.body_of(chunk)) * top // (2**depth - 1)
        grey = pixels[..., 0]
        return np.dstack([grey, np.where(grey == transparent, 0, top).astype(pixels.dtype)])
    return pixels


def _tiff_tags(image: Any) -> tuple[Any, ...]:
    """Orientation and position on the map, as tifffile's extra tags."""
    tags = image.tag_v2
    return tuple(
        (code, tags.tagtype[code], np.size(tags[code]), tags[code], True)
        for code in (ORIENTATION, *_GEOTIFF_TAGS)
        if code in tags
    )


def read_rgb(file: File, white_level: int | None = None) -> NDArray[np.uint8]:
    """H x W x 3 in stored order. Errors name the file."""
    try:
        return decode(file.read(), white_level).rgb
    except (BadFile, OSError) as error:
        raise EedError(f"{file.path}: {cause_of(error)}") from None


def read_header(file: File) -> tuple[Size, int]:
    """The stored size, and the orientation."""
    with file.open() as stream, opened(stream) as image:
        size, orientation = (image.height, image.width), orientation_of(image)
        return upright_size(size, orientation) if image.format == "TIFF" else size, orientation
