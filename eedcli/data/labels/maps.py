"""Rearranging a per-pixel map, such as a mask or depth, without changing how it is stored."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eedcli.data.images.decode import decode, opened, read_header
from eedcli.data.images.encode import encode
from eedcli.data.images.orientation import Size, as_stored, upright, upright_size
from eedcli.data.images.picture import Picture
from eedcli.data.labels.labels import turn_for
from eedcli.data.tree import Held

Move = Callable[[NDArray[Any]], NDArray[Any]]


def moved_picture(picture: Picture, move: Move) -> Picture:
    alpha = None if picture.alpha is None else move(picture.alpha)
    return replace(picture, colour=move(picture.colour), alpha=alpha)


def moved_map(data: bytes, move: Move, size: Size, orientation: int) -> bytes:
    """`move` is for the stored pixels of a photograph of that size and orientation."""
    stored, own = read_header(Held.of("", "", data))
    turn = turn_for(upright_size(stored, own), size, orientation, "it is")

    def move_upright(pixels: NDArray[Any]) -> NDArray[Any]:
        return upright(move(as_stored(pixels, turn)), turn)

    def move_stored(pixels: NDArray[Any]) -> NDArray[Any]:
        return as_stored(move_upright(upright(pixels, own)), own)

    with opened(io.BytesIO(data)) as image:
        # Pictures know no palettes, single bits, floats or 32-bit numbers.
        if image.mode in ("P", "1", "F") or (image.mode, image.format) == ("I", "TIFF"):
            as_read = move_upright if image.format == "TIFF" else move_stored
            moved = Image.fromarray(np.ascontiguousarray(as_read(np.asarray(image))))
            if image.mode == "P":
                moved.putpalette(image.getpalette())
            kept = {key: image.info[key] for key in ("transparency", "exif") if key in image.info}
            file = io.BytesIO()
            moved.save(file, image.format, optimize=False, compress_level=1, **kept)
            return file.getvalue()
    picture = decode(data)
    return encode(moved_picture(picture, move_stored), picture.format)
