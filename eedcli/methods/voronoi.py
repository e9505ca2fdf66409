"""Voronoi shuffling, which keeps texture and destroys shape (arXiv 2503.12453)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 64


def nearest_site(sites: NDArray[Any], height: int, width: int) -> NDArray[np.intp]:
    """For each pixel, the index of the nearest of `sites` (y, x); the first of them on a tie."""
    cells = np.empty((height, width), np.intp)
    for top in range(0, height, _BLOCK):
        for left in range(0, width, _BLOCK):
            block = cells[top : top + _BLOCK, left : left + _BLOCK]
            # A site much further from the block's middle than the nearest cannot own any of it.
            away = np.hypot(*(sites - (top + _BLOCK / 2, left + _BLOCK / 2)).T)
            near = np.flatnonzero(away <= away.min() + 1.5 * _BLOCK)
            dy = (np.arange(top, top + block.shape[0]) - sites[near, :1]) ** 2
            dx = (np.arange(left, left + block.shape[1]) - sites[near, 1:]) ** 2
            # With the index in the low bits, a plain minimum does the work of a slow argmin.
            keys = (dy << 17 | near[:, None])[:, :, None] + (dx << 17)[:, None, :]
            np.bitwise_and(keys.min(0), (1 << 17) - 1, out=block)
    return cells


def draw_origins(height: int, width: int, count: int, seed: int) -> NDArray[np.intp]:
    """For each pixel, the flat index of the pixel that fills it."""
    rng = np.random.default_rng(seed)
    places = rng.choice(height * width, min(count, height * width), replace=False)
    sites = np.stack(np.divmod(places, width), 1)
    cells = nearest_site(sites, height, width)
    on_edge = np.ones(cells.shape, bool)
    on_edge[:, 1:-1] = (cells[:, 1:-1] != cells[:, :-2]) | (cells[:, 1:-1] != cells[:, 2:])
    points = np.stack(np.divmod(np.flatnonzero(on_edge), width), 1)
    low, high = sites.copy(), sites.copy()
    np.minimum.at(low, cells[on_edge], points)
    np.maximum.at(high, cells[on_edge], points)
    offsets = rng.integers(-low, (height, width) - high)  # Each cell stays inside the frame.
    origins = (offsets @ (width, 1)).take(cells)
    origins += np.arange(cells.size).reshape(cells.shape)
    return origins


def gather(pixels: NDArray[Any], origins: NDArray[np.intp]) -> NDArray[Any]:
    return pixels.reshape(origins.size, *pixels.shape[2:]).take(origins, axis=0)
