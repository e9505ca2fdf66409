"""Style transfer on images of any size.

The networks run on overlapping tiles, and the moments are those of the whole image, so the result
is what one pass would give.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from eedcli.methods.adain.decoder import Decoder
from eedcli.methods.adain.moments import moments, restyle
from eedcli.methods.adain.networks import Vgg19Decoder

STRIDE = 8
TILE = 704
OVERLAP = 48  # At least how far any of the networks sees, and a multiple of the stride.
STYLE_PIXELS = 200_000

Style = list[Tensor]
Map = Callable[..., Iterable[Any]]
Span = tuple[int, int]


@dataclass(frozen=True)
class Transfer:
    encoder: nn.Module
    decoder: Decoder | Vgg19Decoder

    @torch.no_grad()
    def style_of(self, image: Tensor) -> Style:
        """Images are N x 3 x H x W from 0 to 1. A large one is scaled down first."""
        if (zoom := math.sqrt(STYLE_PIXELS / image[0, 0].numel())) < 1:
            size = [max(1, round(side * zoom)) for side in image.shape[2:]]
            image = interpolate(image, size, mode="bilinear", antialias=True)
        return [moments(level) for level in self.encoder(_padded(image))]

    @torch.no_grad()
    def __call__(
        self,
        images: Tensor,
        styles: Sequence[Style],
        alpha: float,
        seeds: Sequence[int],
        each: Map = map,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Tensor:
        """`each` maps a function over the tiles, perhaps on several threads."""
        padded = _padded(images)
        size = padded.shape[2:]
        levels = _tiled(self.encoder, padded, size, each, progress)
        own = list(map(moments, levels))
        wanted = [a.lerp(torch.cat(b), alpha) for a, *b in zip(own, *styles, strict=True)]
        for index, level in enumerate(levels):
            levels[index] = restyle(level, own[index], wanted[index])
        levels += [noise.to(images) for noise in self.decoder.noise(seeds, size)]
        [result] = _tiled(lambda x: [self.decoder(x, own, wanted)], levels, size, each, progress)
        return result[..., : images.shape[2], : images.shape[3]]


def _padded(images: Tensor) -> Tensor:
    down, right = (max(-side % STRIDE, 2 * STRIDE - side) for side in images.shape[2:])
    padded = pad(images, (0, right, 0, down), mode="replicate")
    return padded.contiguous(memory_format=torch.channels_last)


def _spans(size: int) -> list[Span]:
    parts = math.ceil(size / TILE)
    return list(pairwise(size // STRIDE * i // parts * STRIDE for i in range(parts + 1)))


def _cut(tensor: Tensor, shrink: int, spans: Iterable[Span]) -> Tensor:
    (top, bottom), (left, right) = spans
    return tensor[..., top // shrink : bottom // shrink, left // shrink : right // shrink]


def _tiled(
    network: Callable[[Any], list[Tensor]],
    inputs: Tensor | list[Tensor],
    size: Sequence[int],
    each: Map,
    progress: Callable[[float], None],
) -> list[Tensor]:
    tiles = list(product(*map(_spans, size)))

    @torch.no_grad()
    def run(own: tuple[Span, Span]) -> list[tuple[int, Tensor]]:
        progress(0)
        seen = [
            (max(0, a - OVERLAP), min(n, b + OVERLAP)) for (a, b), n in zip(own, size, strict=True)
        ]
        inner = [(a - start, b - start) for (a, b), (start, _) in zip(own, seen, strict=True)]
        if isinstance(inputs, Tensor):
            outputs = network(_cut(inputs, 1, seen))
        else:
            outputs = network([_cut(x, size[0] // x.shape[2], seen) for x in inputs])
        shrinks = ((seen[0][1] - seen[0][0]) // output.shape[2] for output in outputs)
        return [(k, _cut(x, k, inner)) for k, x in zip(shrinks, outputs, strict=True)]

    wholes: list[Tensor] = []
    for own, parts in zip(tiles, each(run, tiles), strict=True):
        wholes = wholes or [
            x.new_empty(len(x), size[0] // k, size[1] // k, x.shape[1]).permute(0, 3, 1, 2)
            for k, x in parts
        ]
        for whole, (shrink, part) in zip(wholes, parts, strict=True):
            _cut(whole, shrink, own).copy_(part)
        progress(0.5 / len(tiles))
    return wholes
