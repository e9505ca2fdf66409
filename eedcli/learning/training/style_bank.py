"""The styles that the AdaIN decoder learns from, made of however few paintings."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from eedcli.data.tree import File
from eedcli.learning.training.crops import Crops
from eedcli.methods.adain.moments import mixed, moments
from eedcli.methods.adain.networks import Vgg16, for_decoder

_CROP = 192
_SAMPLE = 32
_CHANNELS = [Vgg16.CHANNELS[0], 256, 512, 64, 128]


def style_in(levels: Sequence[Tensor]) -> Tensor:
    """The moments of the decoder's levels and of relu1_1 and relu2_1, side by side."""
    return torch.cat([moments(x) for x in (*for_decoder(levels), *levels[:2])], 2)


def for_steering(style: Tensor) -> list[Tensor]:
    return list(style.split(_CHANNELS, 2)[:3])


def for_loss(error: Tensor) -> tuple[Tensor, Tensor]:
    """For each example: the loss in colour, and the style loss, summed over relu1_1 to relu4_1."""
    pooled, *levels = error.square().sum(1).flatten(1).split(_CHANNELS, 1)
    colour = pooled[:, :64].mean(1) + levels[2].mean(1)
    return colour, torch.stack([level.mean(1) for level in levels]).sum(0)


class StyleBank:
    """Crops of paintings and, as cue conflicts need, of photographs, encoded when first drawn."""

    def __init__(
        self, encoder: Vgg16, photos: Sequence[File], paintings: Sequence[File], count: int
    ) -> None:
        self.encoder = encoder
        self.sources = [Crops(photos, _CROP, (0.8, 1.5))]
        self.sources += [Crops(paintings, _CROP, (0.2, 1))] * (2 if paintings else 0)
        # One block: thousands of small tensors among large passing ones fragment the heap.
        self._known = torch.full((count, 2, sum(_CHANNELS), 1, 1), torch.nan)

    def sample(self) -> Tensor:
        """Not kept, since it is not computed at the precision of training."""
        return torch.cat([self._encode(n) for n in range(min(_SAMPLE, len(self._known)))])

    def draw(self, count: int) -> Tensor:
        """Some are mixtures of two, as a whole painting is a mixture of its parts."""
        numbers = torch.randint(len(self._known), (2, count))
        for number in numbers.flatten().tolist():
            if self._known[number].isnan().any():
                self._known[number] = self._encode(number)[0]
        first, second = self._known[numbers]
        return mixed(first, second, (torch.rand(count) < 0.3) * torch.rand(count))

    def _encode(self, number: int) -> Tensor:
        rng = np.random.default_rng(number)
        source = self.sources[number % len(self.sources)]
        index = int(rng.integers(len(source.photos)))
        crop = source.draw(index, rng, recolour=rng.random() < 0.7)[None]
        crop = _stretched(crop, rng) if rng.random() < 0.35 else crop
        crop = _toned(crop, rng) if rng.random() < 0.4 else crop
        crop = crop.to(next(self.encoder.parameters()).device, memory_format=torch.channels_last)
        return style_in(list(self.encoder.levels(crop)))


def _stretched(crop: Tensor, rng: np.random.Generator) -> Tensor:
    """Along any direction, which makes strokes that run that way."""
    angle, shrink = rng.uniform(0, math.pi), rng.uniform(0.25, 1)
    cos, sin = math.cos(angle), math.sin(angle)
    with torch.autocast("cpu", enabled=False):
        source = torch.tensor([[[shrink * cos, shrink * sin, 0], [-sin, cos, 0]]])
        grid = affine_grid(source, list(crop.shape), align_corners=False)
        return grid_sample(crop, grid, "bicubic", "reflection", align_corners=False).clamp(0, 1)


def _toned(crop: Tensor, rng: np.random.Generator) -> Tensor:
    saturation, contrast, exposure = rng.uniform((0, 0.6, -0.8), (1.8, 1.8, 0.8)).tolist()
    crop = crop.mean().lerp(crop.mean(1, keepdim=True).lerp(crop, saturation), contrast)
    return crop.clamp(0, 1).pow(math.exp(exposure))
