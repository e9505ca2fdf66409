"""Calling the solver directly."""

from pathlib import Path

import numpy as np

from eedcli import presets
from eedcli.methods.eed.solve import solve
from eedcli.settings import Diffusion

GOLDEN = Path(__file__).parent / "golden"


def planes(image):
    return np.atleast_3d(image).transpose(2, 0, 1)[None].astype(np.float32)


def run(images, preset="mild", threads=1, **settings):
    return list(solve(images, presets.load(Diffusion, preset, **settings), threads))
