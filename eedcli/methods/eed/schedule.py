"""When to renew the tensor and how far each stage goes. All devices follow the same schedule.

A stage is `u + gain L(u) + momentum (u - previous)`. Momentum lets it cover many steps and stay
stable, as in Runge-Kutta-Legendre and fast semi-iterative schemes, but here it is never
restarted: it grows as the picture calms down. A sweep is several stages under one tensor, which
is taken from where the image will be in the middle of them.

The sequence of sweeps does not depend on the step counts asked for. A result is extrapolated from
the nearest end of a sweep, so it is the same alone or among others.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from eedcli.methods.eed.gaussian import image_taps
from eedcli.settings import Diffusion

SWEEP = np.dtype([("gain", "f4"), ("momentum", "f4"), ("lead", "f4"), ("stages", "i4")])
Sweeps = NDArray[np.void]

STABLE_GAIN = 0.24  # Stages are stable while gain < 0.25 (1 + momentum).
MAX_STAGES = 8
PACE, PACE_GROWTH = 0.37, 0.36  # After n steps, a stage covers 0.37 n^0.36 more.
MAX_PACE = 8.5
WARM_UP = 40  # Fine patterns collapse within the first steps, which are taken one by one.
SWEEP_SHARE = 0.025  # of the time so far: early change is quick, and needs fresh tensors
INERTIA_LEAD = 0.5  # Momentum makes the image lag; a tensor from further ahead offsets that.


@dataclass(frozen=True)
class Leg:
    """The way from one step count to the next."""

    sweeps: Sweeps
    lead: float
    """How many stages the result lies beyond the last sweep."""


def boldness(settings: Diffusion) -> float:
    """How far a stage may go: 1 for `mild`, and 0 for taking every step.

    Each level was measured against `exact`. With little smoothing the tensor follows single
    pixels, and any shortcut tips some of them into another basin.
    """
    measured = settings.orientation_smoothing and (settings.tau, settings.alpha) == (0.2, 0.49)
    if settings.solver == "exact" or not measured:
        return 0
    taps = image_taps(settings)
    blur = float(np.sqrt(taps @ (np.arange(len(taps)) - len(taps) // 2) ** 2))  # in pixels
    if blur < 1:
        return 0
    if blur < 1.3:
        return 0.4
    if blur < 1.4 and settings.kappa <= 0.07:
        return 1
    return 0.85 if 2.2 < blur < 2.4 and settings.kappa <= 0.1 else 0.6


@lru_cache(maxsize=16)
def legs(settings: Diffusion) -> list[Leg]:
    bold, tau = boldness(settings), settings.tau
    result = []
    done, speed = 0.0, 1.0  # in steps, and steps per stage
    for goal in settings.steps:
        sweeps = []
        while True:
            pace = max(1.0, min(bold * PACE * done**PACE_GROWTH, bold * MAX_PACE, done / WARM_UP))
            stages = max(1, round(min(SWEEP_SHARE * done / pace, MAX_STAGES)) if bold else 1)
            if done + stages * pace / 2 > goal:
                break
            excess = max(0.0, pace * tau - STABLE_GAIN) if bold else 0.0
            momentum = excess / (excess + 2 * STABLE_GAIN)
            gain = pace * (1 - momentum)
            lead = (stages - 1) / 2 + INERTIA_LEAD * momentum / (1 - momentum)
            sweeps.append((gain * tau, momentum, lead, stages))
            for _ in range(stages):
                speed = gain + momentum * speed
                done += speed
        result.append(Leg(np.array(sweeps, SWEEP), (goal - done) / speed))
    return result
