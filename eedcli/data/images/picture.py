"""A decoded image file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Picture:
    colour: NDArray[Any]
    """H x W x 1 or 3, uint8 or uint16, in stored order: EXIF orientation is not applied."""
    alpha: NDArray[Any] | None = None
    white: int = 255
    format: str = "PNG"
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Pillow's keywords for saving: exif, icc_profile, dpi and xmp."""
    native: tuple[Any, ...] = ()
    """PNG chunks or TIFF tags, which only the same format can hold."""
    orientation: int = 1
    inverted: bool = False
    """The file is a TIFF that stores white as 0. `colour` is as it is shown."""

    @property
    def pixels(self) -> NDArray[Any]:
        """Colour and alpha together, without a channel axis for plain grey."""
        if self.alpha is not None:
            return np.dstack([self.colour, self.alpha])
        return self.colour[..., 0] if self.colour.shape[2] == 1 else self.colour

    @property
    def rgb(self) -> NDArray[np.uint8]:
        colour = self.colour
        if self.white != 255:
            colour = np.rint(colour * (255 / self.white)).astype(np.uint8)
        return colour.repeat(3, 2) if colour.shape[2] == 1 else np.array(colour, order="C")
