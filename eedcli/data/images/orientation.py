"""The EXIF orientation, which says how stored pixels are turned to stand upright."""

from typing import Any

from numpy.typing import NDArray

UPRIGHT = 1
Size = tuple[int, int]
"""Height and width."""


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    return _flipped(pixels.swapaxes(0, 1) if orientation >= 5 else pixels, orientation)


def as_stored(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    pixels = _flipped(pixels, orientation)
    return pixels.swapaxes(0, 1) if orientation >= 5 else pixels


def upright_size(stored: Size, orientation: int) -> Size:
    return stored[::-1] if orientation >= 5 else stored


def _flipped(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
