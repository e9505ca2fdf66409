"""From Pillow's many modes to grey or RGB, each with or without alpha."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def working_pixels(image: Image.Image) -> NDArray[Any]:
    """H x W x C. A transparent colour becomes an alpha channel."""
    if image.mode.startswith(("I", "F")):
        pixels = np.asarray(image)
        return pixels.astype(pixels.dtype.newbyteorder("="))[..., None]
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
