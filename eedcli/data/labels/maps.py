"""Rearranging a per-pixel map, such as a mask or depth, without changing how it is stored."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eedcli.data.decode import decode, opened
from eedcli.data.encode import encode
from eedcli.data.picture import Picture

Move = Callable[[NDArray[Any]], NDArray[Any]]


def moved_picture(picture: Picture, move: Move) -> Picture:
    alpha = None if picture.alpha is None else move(picture.alpha)
    return replace(picture, colour=move(picture.colour), alpha=alpha)


def moved_map(data: bytes, move: Move) -> bytes:
    with opened(io.BytesIO(data)) as image:
        # Pictures know no palettes, single bits, floats or 32-bit numbers.
        if image.mode in ("P", "1", "F") or (image.mode, image.format) == ("I", "TIFF"):
            moved = Image.fromarray(move(np.asarray(image)))
            if image.mode == "P":
                moved.putpalette(image.getpalette())
            kept = {key: image.info[key] for key in ("transparency", "exif") if key in image.info}
            file = io.BytesIO()
            moved.save(file, image.format, optimize=False, compress_level=1, **kept)
            return file.getvalue()
    picture = decode(data)
    return encode(moved_picture(picture, move), picture.format)
