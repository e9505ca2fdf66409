"""Pictures to image files: lossless, or as close as JPEG comes."""

import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from eedcli.data.images import png
from eedcli.data.images.picture import Picture
from eedcli.errors import BadFile, cause_of

_WORTH_OPENCV = 20_000  # pixels; a smoke test on smaller images need not wait for its import

FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **dict.fromkeys((".ppm", ".pgm", ".pbm", ".pnm"), "PPM"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    ".png": "PNG",
    ".bmp": "BMP",
    ".webp": "WEBP",
    ".tga": "TGA",
}
# Photographs that cannot be written back must still be noticed, or they would pass unchanged.
_OTHER_SUFFIXES = ".gif .avif .heic .heif .jp2 .jxl .exr .hdr .dng .cr2 .nef .arw .dcm"
IMAGE_SUFFIXES = {*FORMAT_OF_SUFFIX, *_OTHER_SUFFIXES.split()}


def encode(picture: Picture, format: str) -> bytes:
    if format not in ENCODERS:
        raise BadFile(f"{format} cannot hold the result without loss; use --format png")
    if picture.colour.dtype == np.uint16 and format not in ("PNG", "TIFF", "PPM"):
        raise BadFile(f"{format} cannot hold 16 bits; write a PNG")
    if picture.alpha is not None and format in ("JPEG", "PPM"):
        raise BadFile(f"{format} cannot hold its alpha channel; write a PNG")
    try:
        return ENCODERS[format](picture)
    except (OSError, ValueError) as error:
        raise BadFile(f"cannot be written as {format}: {cause_of(error)}") from None


def _with_pillow(picture: Picture, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture.pixels).save(file, format, **options)
    return file.getvalue()


def _with_opencv(picture: Picture, suffix: str) -> bytes:
    import cv2

    pixels = np.ascontiguousarray(picture.pixels)
    if pixels.ndim == 3:
        pixels = pixels[..., [0, 0, 0, 1]] if pixels.shape[2] == 2 else pixels
        swap = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, swap)
    # One filter for all rows compresses photographs as well as trying each, in much less time.
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH] if suffix == ".png" else []
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def _png(picture: Picture) -> bytes:
    extra = picture.native if picture.format == "PNG" else tuple(_metadata_chunks(picture))
    height, width, channels = picture.colour.shape
    grey_with_alpha = channels == 1 and picture.alpha is not None
    if picture.colour.dtype == np.uint8 and (grey_with_alpha or height * width < _WORTH_OPENCV):
        # Run-length matching is three times as fast as the default, for a few per cent in size.
        return png.with_chunks(_with_pillow(picture, "PNG", compress_type=zlib.Z_RLE), extra)
    if grey_with_alpha:  # It becomes RGBA, which its profile misfits.
        extra = tuple(chunk for chunk in extra if png.kind_of(chunk) != b"iCCP")
    return png.with_chunks(_with_opencv(picture, ".png"), extra)


def _metadata_chunks(picture: Picture) -> Iterator[bytes]:
    if profile := picture.metadata.get("icc_profile"):
        yield png.chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile))
    if exif := picture.metadata.get("exif"):
        yield png.chunk(b"eXIf", exif.removeprefix(b"Exif\0\0"))
    if xmp := picture.metadata.get("xmp"):
        yield png.chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)


def _tiff(picture: Picture) -> bytes:
    import tifffile

    file = io.BytesIO()
    dpi = picture.metadata.get("dpi")
    photometric = "rgb" if picture.colour.shape[2] == 3 else "minisblack"
    if picture.inverted:
        picture, photometric = replace(picture, colour=picture.white - picture.colour), "miniswhite"
    tifffile.imwrite(
        file,
        picture.pixels,
        photometric=photometric,
        extrasamples=None if picture.alpha is None else ["unassalpha"],
        compression="zlib",
        predictor=True,
        iccprofile=picture.metadata.get("icc_profile"),
        resolution=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None,
        extratags=picture.native if picture.format == "TIFF" else None,
        metadata=None,
        software=False,
        maxworkers=1,
    )
    return file.getvalue()


def _netpbm(picture: Picture) -> bytes:
    """By hand, since neither library keeps a white such as 1023."""
    height, width, channels = picture.colour.shape
    header = f"P{5 if channels == 1 else 6}\n{width} {height}\n{picture.white}\n".encode()
    return header + picture.colour.astype(">u2" if picture.white > 255 else "u1").tobytes()


def _bmp(picture: Picture) -> bytes:
    """Pillow would write alpha in a form that it does not read back."""
    return _with_pillow(picture, "BMP") if picture.alpha is None else _with_opencv(picture, ".bmp")


ENCODERS: dict[str, Callable[[Picture], bytes]] = {
    "JPEG": lambda p: _with_pillow(p, "JPEG", quality=100, subsampling=0, **p.metadata),
    "WEBP": lambda p: _with_pillow(p, "WEBP", lossless=True, exact=True, **p.metadata),
    "TGA": lambda p: _with_pillow(p, "TGA"),
    "PNG": _png,
    "TIFF": _tiff,
    "PPM": _netpbm,
    "BMP": _bmp,
}
