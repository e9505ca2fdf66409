"""Boxes around the instances or connected segments of a mask."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Extent = tuple[int, int, int, int]


def extents(values: NDArray[Any]) -> dict[int, Extent]:
    """x0, y0, x1, y1 around all pixels of each value, found from the ends of the rows' runs."""
    width = values.shape[1]
    starts_run = np.ones(values.shape, bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=starts_run[:, 1:])
    starts = np.flatnonzero(starts_run)
    y, x = np.divmod(starts, width)
    ends = x + np.diff(starts, append=values.size)
    run_values = values[y, x]
    order = np.argsort(run_values, kind="stable")
    present, firsts = np.unique(run_values[order], return_index=True)
    sides = [np.minimum.reduceat(side[order], firsts).tolist() for side in (x, y)]
    sides += [np.maximum.reduceat(side[order], firsts).tolist() for side in (ends, y + 1)]
    return dict(zip(present.tolist(), zip(*sides, strict=True), strict=True))


def components(inside: NDArray[np.bool_]) -> tuple[int, NDArray[Any]]:
    """How many 8-connected segments there are, and their numbers from 1."""
    count, numbers = cv2.connectedComponents(inside.view(np.uint8), connectivity=8)
    return count - 1, numbers


def segment_extents(classes: NDArray[np.int16]) -> Iterator[tuple[int, Extent]]:
    for index, (x0, y0, x1, y1) in extents(classes).items():
        if index >= 0:
            _, numbers = components(classes[y0:y1, x0:x1] == index)
            for number, (a, b, c, d) in extents(numbers).items():
                if number:
                    yield index, (x0 + a, y0 + b, x0 + c, y0 + d)
