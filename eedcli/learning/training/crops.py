"""Random square crops of unlabelled photographs."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from eedcli.data.images.decode import read_rgb
from eedcli.data.tree import File

_KEPT_PIXELS = 100_000_000


class Crops:
    def __init__(
        self,
        photos: Sequence[File],
        size: int,
        scale: tuple[float, float],
        white_level: int | None = None,
    ) -> None:
        self.photos, self.size, self.scale, self.white_level = photos, size, scale, white_level
        self._kept: dict[int, Image.Image] = {}
        self._room = _KEPT_PIXELS

    def _photo(self, index: int) -> Image.Image:
        """Kept while there is room, since a crop is a tiny part of what has to be decoded."""
        if (photo := self._kept.get(index)) is None:
            photo = Image.fromarray(read_rgb(self.photos[index], self.white_level))
            self._room -= photo.width * photo.height
            if self._room > 0:
                self._kept[index] = photo
        return photo

    def draw(self, index: int, rng: np.random.Generator, *, recolour: bool = False) -> Tensor:
        """3 x size x size, from 0 to 1. `recolour` makes many palettes of a few pictures."""
        photo = self._photo(index)
        side = min(round(self.size / rng.uniform(*self.scale)), *photo.size)
        left, top = (int(rng.integers(extent - side + 1)) for extent in photo.size)
        box = (left, top, left + side, top + side)
        pixels = np.asarray(photo.resize((self.size,) * 2, Image.Resampling.BICUBIC, box))
        pixels = pixels[:, :: rng.choice([1, -1])]
        if recolour:
            pixels = np.rot90(pixels, int(rng.integers(4)))[..., rng.permutation(3)]
            pixels = 255 - pixels if rng.random() < 0.25 else pixels
        return torch.from_numpy(pixels.copy()).permute(2, 0, 1) / 255
