"""`eedcli.diffuse` on one core, by content: milliseconds an image"""

from functools import partial

import numpy as np

import eedcli
from benchmarks.tools import SIZES, Rows, name, photo, timed


def rows() -> Rows:
    yield "Size", "Colour", "Grey", "Black with one dot", "Noise"
    for size in SIZES:
        colour = photo(*size)
        dot = np.zeros_like(colour)
        dot[9, 9] = 255  # What spreads from it would fade into denormal numbers.
        noise = np.random.default_rng(0).integers(0, 256, colour.shape, np.uint8)
        actions = (
            partial(eedcli.diffuse, x, threads=1) for x in (colour, colour[..., 0], dot, noise)
        )
        seconds = timed(*actions, repeats=1 if size == SIZES[-1] else 5)
        yield name(size), *(f"{1000 * time:,.1f}" for time in seconds)
