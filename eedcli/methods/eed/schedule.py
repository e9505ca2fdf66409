"""When to renew the tensor and how far each stage goes. All devices follow the same schedule.

A stage is `u + gain L(u) + momentum (u - previous)`. Momentum lets it cover many steps and stay
stable, as in Runge-Kutta-Legendre and fast semi-iterative schemes, but here it is never
restarted: it grows as the picture calms down. A sweep is several stages under one tensor, which
is taken from where the image will be in the middle of them.

The sequence of sweeps does not depend on the step counts asked for. A result is extrapolated from
the nearest end of a sweep, so it is the same alone or among others.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from eedcli.methods.eed.gaussian import image_taps
from eedcli.settings import Diffusion

SWEEP = np.dtype([("gain", "f4"), ("momentum", "f4"), ("lead", "f4"), ("stages", "i4")])
Sweeps = NDArray[np.void]

STABLE_GAIN = 0.24  # Stages are stable while gain < 0.25 (1 + momentum).
MAX_STAGES = 8
PACE = 0.46
PACE_GROWTH = 0.36
SWEEP_SHARE = 0.025  # of the time so far: early change is quick, and needs fresh tensors
INERTIA_LEAD = 0.45  # Momentum makes the image lag; a tensor from further ahead offsets that.
OVERRIDE = None


@dataclass(frozen=True)
class Leg:
    """The way from one step count to the next."""

    sweeps: Sweeps
    lead: float
    """How many stages the result lies beyond the last sweep."""


def boldness(settings: Diffusion) -> float:
    return OVERRIDE if OVERRIDE is not None else 1.0


@lru_cache(maxsize=16)
def legs(settings: Diffusion) -> list[Leg]:
    bold = boldness(settings) if settings.solver == "fast" else 0.0
    tau = settings.tau
    result = []
    done, speed = 0.0, 1.0  # in steps, and steps per stage
    for goal in settings.steps:
        sweeps = []
        while True:
            pace = max(1.0, bold * PACE * done**PACE_GROWTH)
            stages = max(1, round(bold * min(SWEEP_SHARE * done / pace, MAX_STAGES)))
            if done + stages * pace / 2 > goal:
                break
            momentum = max(0.0, (pace * tau - STABLE_GAIN) / (pace * tau + STABLE_GAIN))
            momentum *= pace > 1
            gain = pace * (1 - momentum)
            lead = (stages - 1) / 2 + INERTIA_LEAD * momentum / (1 - momentum)
            sweeps.append((gain * tau, momentum, lead, stages))
            for _ in range(stages):
                speed = gain + momentum * speed
                done += speed
        result.append(Leg(np.array(sweeps, SWEEP), (goal - done) / speed))
    return result
