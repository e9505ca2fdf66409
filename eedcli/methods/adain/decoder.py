"""Our decoder, small enough to be trained on a CPU.

Besides restyled features it gets noise, from which to paint strokes where the photograph is smooth,
and the moments themselves, which set the gain of every layer. The nearer the wanted style is to the
photograph's own, the less noise there is.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm, pixel_shuffle

from eedcli.methods.adain.networks import Vgg16

_NOISE = {4: 16, 8: 32}
"""Channels, by pixels to a cell."""
_GRAIN = (1, 2, 3, 5)
"""Cells to a grain of noise, for a quarter of the channels each."""
_LOOK = 128
_NEAR = 0.35
"""Between logarithms of moments. A painting is about 0.8 from a photograph."""


class _Layer(nn.Conv2d):
    def __init__(self, before: int, after: int, side: int = 3, zoom: int = 1) -> None:
        super().__init__(before, after * zoom**2, side, padding=side // 2, padding_mode="replicate")
        self.zoom = zoom
        # The pixels of a cell start alike, or they would show as a grid.
        alike = nn.init.kaiming_normal_(self.weight.data[:after]).repeat_interleave(zoom**2, 0)
        self.weight.data = alike

    def steered(self, x: Tensor, controls: Iterator[Tensor]) -> Tensor:
        gain, bias = next(controls).chunk(2, 1)
        x = (self(x) * (1 + gain)).add_(bias).relu_()
        return pixel_shuffle(x, self.zoom) if self.zoom > 1 else x


class _Residual(_Layer):
    def __init__(self, width: int) -> None:
        super().__init__(width, width)

    def steered(self, x: Tensor, controls: Iterator[Tensor]) -> Tensor:
        return x.add(super().steered(x, controls), alpha=0.5)


class Decoder(nn.Module):
    usual: Tensor
    """The logarithm of an average style."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, deep = Vgg16.CHANNELS
        deep_layers = [
            _Layer(deep + _NOISE[8], 256, 1),
            _Residual(256),
            _Layer(256, 256),
            _Layer(256, 128, 1, zoom=2),
        ]
        other_layers = [
            _Layer(fine + middle + 128 + _NOISE[4], 128, 1),
            *(_Residual(128) for _ in range(4)),
            _Layer(128, 64, zoom=2),
            _Layer(64, 64),
            _Layer(64, 16, zoom=2),
        ]
        self.deep, self.rest = nn.ModuleList(deep_layers), nn.ModuleList(other_layers)
        self.colours = nn.Conv2d(16, 3, 3, padding=1, padding_mode="replicate")
        self._controls = [*_NOISE.values()]
        self._controls += [2 * layer.out_channels for layer in deep_layers + other_layers]
        self.register_buffer("usual", torch.zeros(2 * sum(Vgg16.CHANNELS)))
        self.look = nn.Linear(2 * len(self.usual), _LOOK)
        self.controls = nn.Linear(_LOOK, sum(self._controls))
        self.when_near = nn.Parameter(torch.zeros(self.controls.out_features))
        for parameter in self.controls.parameters():
            nn.init.zeros_(parameter)

    def centre_on(self, styles: Sequence[Tensor]) -> None:
        self.usual.copy_(_logarithm(styles).mean(0))

    def noise(self, seeds: Sequence[int], size: Sequence[int]) -> list[Tensor]:
        """For whole images, so that tiles agree, and on the CPU, so that devices do."""
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]

        def grains(cell: int, channels: int, grain: int) -> Tensor:
            height, width = (side // cell for side in size)
            shape = channels, math.ceil(height / grain), math.ceil(width / grain)
            coarse = torch.stack([torch.randn(shape, generator=each) for each in generators])
            return interpolate(coarse, scale_factor=grain, mode="bicubic")[..., :height, :width]

        return [
            torch.cat([grains(cell, channels // len(_GRAIN), grain) for grain in _GRAIN], 1)
            for cell, channels in _NOISE.items()
        ]

    def forward(
        self, inputs: Sequence[Tensor], own: Sequence[Tensor], wanted: Sequence[Tensor]
    ) -> Tensor:
        """`inputs` are the levels, restyled from the moments `own` to `wanted`, then the noise."""
        fine, middle, x, *noises = inputs
        # One by one, since the rounding of a matrix product depends on the batch size.
        steering = torch.stack(list(map(self._steering, _logarithm(own), _logarithm(wanted))))
        controls = iter(steering[..., None, None].split(self._controls, 1))
        fine_noise, deep_noise = (noise * next(controls) for noise in noises)
        x = _joined(x / 8, deep_noise)  # all of about unit size
        for layer in self.deep:
            x = layer.steered(x, controls)  # type: ignore[operator]
        x = _joined(fine / 2, middle / 8, x, fine_noise)
        for layer in self.rest:
            x = layer.steered(x, controls)  # type: ignore[operator]
        return self.colours(x).float() + 0.5

    def _steering(self, before: Tensor, after: Tensor) -> Tensor:
        look = self.look(0.1 * torch.cat([after - self.usual, after - before]))
        controls: Tensor = self.controls(0.15 * layer_norm(look, [_LOOK], eps=0.1))
        # Linear layers cannot measure a distance, and without it own styles come out blotchy.
        nearness = (-(after - before).square().mean() / _NEAR**2).exp()
        controls = controls + 4 * nearness * self.when_near
        count = sum(_NOISE.values())
        return torch.cat([(1 + controls[:count]) * (1 - nearness), controls[count:]])


def _logarithm(style: Sequence[Tensor]) -> Tensor:
    return (torch.cat(list(style), 2).flatten(1) + 0.1).log()


def _joined(*parts: Tensor) -> Tensor:
    return torch.cat([part.contiguous(memory_format=torch.channels_last) for part in parts], 1)
