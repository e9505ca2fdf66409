"""The flow on a CPU. A large image is cut into overlapping tiles, which the kernel takes for whole
images. Their false borders spoil only the overlap, and that is refreshed after every sweep.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eedcli.methods.eed.arithmetic import look_ahead, tensor_scale
from eedcli.methods.eed.cpu_cache import kernel_for
from eedcli.methods.eed.cpu_kernel import Constants, Rings
from eedcli.methods.eed.gaussian import image_taps, tensor_taps
from eedcli.methods.eed.schedule import Sweeps, legs
from eedcli.settings import Diffusion

Planes = NDArray[np.float32]
Part = tuple[int, range, range]
"""An image of the batch, its rows and its columns."""

CACHE_LINE = 16  # floats
TILE_WIDTH = 704  # Wider rings no longer fit the second-level cache.
MIN_PIXELS_PER_THREAD = 40_000  # Below this, handing work over costs more than it saves.
# Black is stored as 1. Around 0, values fade into denormal numbers, which many CPUs take slowly.
BLACK = np.float32(1)


def _rows(count: int, planes: int, width: int, margin: int) -> Planes:
    """Rows x planes x pixels, each plane on a cache line, with at least `margin` on both sides."""
    before = math.ceil(margin / CACHE_LINE) * CACHE_LINE
    # An odd number of lines spreads successive planes over the cache's sets.
    pitch = (math.ceil((before + width + 1 + margin) / CACHE_LINE) | 1) * CACHE_LINE
    size = count * planes * pitch
    memory = np.full(size + 3 * CACHE_LINE + margin, BLACK)
    start = -memory.ctypes.data // memory.itemsize % CACHE_LINE
    return memory[start : start + size].reshape(count, planes, pitch)[..., before:][..., :width]


class _Tile:
    def __init__(self, images: Planes, part: Part, overlap: int, stages: int, k: Constants) -> None:
        self.index, *self.own = part
        image = images[self.index]
        self.seen = tuple(
            range(max(0, span.start - overlap), min(size, span.stop + overlap))
            for span, size in zip(self.own, image.shape[1:], strict=True)
        )
        pixels = image[:, _slice(self.seen[0]), _slice(self.seen[1])].transpose(1, 0, 2)
        height, channels, width = pixels.shape

        def rows(count: int, planes: int) -> Planes:
            return _rows(count, planes, width, margin=len(k.taps))

        self.state = rows(2 * height, channels).reshape(2, height, channels, width)
        np.add(pixels, BLACK, out=self.state)
        lag = len(k.taps) - len(k.tensor_taps)
        shapes = (1, 3), (2, channels), (2 * len(k.tensor_taps) - 1, 3), (stages + lag + 1, 4)
        self.rings = Rings(*(rows(*shape) for shape in shapes))

    def view(self, rows: range, columns: range) -> Planes:
        """Both stages of a part of the image."""
        top, left = self.seen[0].start, self.seen[1].start
        return self.state[:, _slice(rows, top), :, _slice(columns, left)]


def _slice(span: range, origin: int = 0) -> slice:
    return slice(span.start - origin, span.stop - origin)


def _spans(size: int, parts: int) -> list[range]:
    return [range(*ends) for ends in pairwise(size * i // parts for i in range(parts + 1))]


def _common(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _constants(settings: Diffusion, channels: int) -> Constants:
    taps, others = (tuple(t[len(t) // 2 :]) for t in (image_taps(settings), tensor_taps(settings)))
    numbers = np.array([tensor_scale(channels, settings.kappa), 1 - 2 * settings.alpha], np.float32)
    return Constants(taps, others, (0,) * channels, numbers[0], numbers[1])


class CpuFlow:
    """The result is the same to the bit for any batch and any number of threads."""

    def __init__(self, images: Planes, settings: Diffusion, threads: int, pool: Executor) -> None:
        count, channels, height, width = self.shape = images.shape
        k = self.constants = _constants(settings, channels)
        stages = max(int(leg.sweeps["stages"].max(initial=1)) for leg in legs(settings))
        overlap = stages + len(k.taps) + len(k.tensor_taps) - 1

        threads = max(1, min(threads, count * height * width // MIN_PIXELS_PER_THREAD))
        across = math.ceil(width / max(TILE_WIDTH, 16 * overlap))
        down = 1
        if count * across < 4 * threads:  # With so few tiles, each thread needs an equal number.
            down = threads // math.gcd(threads, count * across)
            down = max(1, min(down, height // (3 * overlap)))
        parts = product(range(count), _spans(height, down), _spans(width, across))
        self.map: Callable[..., Any] = pool.map if threads > 1 else map
        self.tiles = list(self.map(lambda part: _Tile(images, part, overlap, stages, k), parts))
        self.overlaps = [
            overlaps
            for _, group in groupby(self.tiles, lambda tile: tile.index)
            for overlaps in _overlaps(list(group))
        ]
        self.current = 0
        self.kernel = kernel_for(k)

    def advance(self, sweeps: Sweeps) -> None:
        if not self.overlaps:
            self._sweep(sweeps)
            return
        for i in range(len(sweeps)):
            self._sweep(sweeps[i : i + 1])
            list(self.map(_refresh, self.overlaps))

    def _sweep(self, sweeps: Sweeps) -> None:
        def sweep(tile: _Tile) -> None:
            u, previous = tile.state[self.current], tile.state[1 - self.current]
            self.kernel(u, previous, sweeps, tile.rings, self.constants)

        list(self.map(sweep, self.tiles))
        self.current = (self.current + int(sweeps["stages"].sum())) % 2

    def read(self, lead: float) -> Planes:
        images = np.empty(self.shape, np.float32)

        def read(tile: _Tile) -> None:
            state = tile.view(*tile.own).transpose(0, 2, 1, 3)
            ahead = look_ahead(state[self.current], state[1 - self.current], np.float32(lead))
            rows, columns = map(_slice, tile.own)
            np.subtract(ahead, BLACK, out=images[tile.index, :, rows, columns])

        list(self.map(read, self.tiles))
        return images


def _overlaps(tiles: list[_Tile]) -> Iterator[list[tuple[Planes, Planes]]]:
    """For each tile with neighbours: its copies of their pixels, paired with the originals."""
    for tile in tiles:
        pairs = []
        for other in tiles:
            rows, columns = map(_common, tile.seen, other.own)
            if other is not tile and rows and columns:
                pairs.append((tile.view(rows, columns), other.view(rows, columns)))
        if pairs:
            yield pairs


def _refresh(pairs: list[tuple[Planes, Planes]]) -> None:
    for copy, original in pairs:
        copy[...] = original
