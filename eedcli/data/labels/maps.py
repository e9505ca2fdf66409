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

Move = Callable[[NDArray[Any]], NDArray[Any]]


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
    alpha = None if picture.alpha is None else move(picture.alpha)
    return encode(replace(picture, colour=move(picture.colour), alpha=alpha), picture.format)
