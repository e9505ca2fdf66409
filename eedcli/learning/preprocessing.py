"""Bringing a photograph to the size that a classifier takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eedcli.data.images.orientation import Size

_SCALINGS = {"center": "scaled to cover", "squash": "squeezed to", "border": "scaled to fit"}


@dataclass(frozen=True)
class Preprocessing:
    size: int | Size = 224
    """The side of a square, or height and width."""
    crop_share: float | None = None
    """timm's `crop_pct`, which pads if it is above 1. None squeezes the whole image to `size`."""
    interpolation: str = "bilinear"
    crop_mode: str = "center"
    fill: tuple[float, ...] = (0, 0, 0)
    """The colour that the mode "border" pads with, from 0 to 1."""

    def __post_init__(self) -> None:
        # One spelling for each size, since equal preprocessings share their batches.
        height, width = self.shape
        object.__setattr__(self, "size", height if height == width else (height, width))

    @classmethod
    def of_timm(cls, config: Any) -> "Preprocessing":
        size, mode = config.input_size[1:], config.crop_mode
        fill = tuple(config.mean) if mode == "border" else cls.fill
        return cls(size, config.crop_pct, config.interpolation, mode, fill)

    @property
    def shape(self) -> Size:
        height, width = np.broadcast_to(self.size, 2).tolist()
        return height, width

    def whole(self) -> "Preprocessing":
        return Preprocessing(self.size, None, self.interpolation)

    def __str__(self) -> str:
        height, width = self.shape
        if not (share := self.crop_share):
            return f"squeezed to {width}x{height}, {self.interpolation}"
        scaling = f"{_SCALINGS[self.crop_mode]} {int(width / share)}x{int(height / share)}"
        cut = "cropped or padded" if share > 1 or self.crop_mode == "border" else "cropped"
        return f"{scaling}, centre {cut} to {width}x{height}, {self.interpolation}"

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        image = Image.fromarray(pixels)
        if self.crop_share:
            return self._transform(image).permute(1, 2, 0).numpy()
        resampling = Image.Resampling[self.interpolation.upper()]
        return np.asarray(image.resize(self.shape[::-1], resampling))

    @cached_property
    def _transform(self) -> Any:
        from timm.data import create_transform

        return create_transform(
            (3, *self.shape),
            crop_pct=self.crop_share,
            crop_mode=self.crop_mode,
            interpolation=self.interpolation,
            mean=self.fill,
            normalize=False,
        )
