"""Bringing a photograph to the size that a classifier takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image


@dataclass(frozen=True)
class Preprocessing:
    size: int = 224
    crop_share: float | None = None
    """Of the shorter side, for a centre crop. None squeezes the whole image to `size`."""
    interpolation: str = "bilinear"

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        image, size = Image.fromarray(pixels), self.size
        resampling = Image.Resampling[self.interpolation.upper()]
        if self.crop_share is None:
            return np.asarray(image.resize((size, size), resampling))
        shorter = max(size, int(size / self.crop_share))
        width, height = (shorter * side // min(image.size) for side in image.size)
        left, top = round((width - size) / 2), round((height - size) / 2)
        resized = np.asarray(image.resize((width, height), resampling))
        return resized[top : top + size, left : left + size]
