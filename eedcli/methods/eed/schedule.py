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
PACE, PACE_GROWTH = 0.46, 0.36  # After n steps, a stage covers 0.46 n^0.36 more.
SWEEP_SHARE = 0.025  # of the time so far: early change is quick, and needs fresh tensors
INERTIA_LEAD = 0.45  # Momentum makes the image lag; a tensor from further ahead offsets that.


@dataclass(frozen=True)
class Leg:
    """The way from one step count to the next."""

    sweeps: Sweeps
    lead: float
    """How many stages the result lies beyond the last sweep."""


def boldness(settings: Diffusion) -> float:
    """How long stages and sweeps may be: 1 for the presets, and 0 for taking every step.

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
    highest_kappa = 0.1 if blur > 2.2 else 0.07
    return 1 if blur < 2.4 and settings.kappa <= highest_kappa else 0.55


@lru_cache(maxsize=16)
def legs(settings: Diffusion) -> list[Leg]:
    bold, tau = boldness(settings), settings.tau
    result = []
    done, speed = 0.0, 1.0  # in steps, and steps per stage
    for goal in settings.steps:
        sweeps = []
        while True:
            pace = max(1.0, bold * PACE * done**PACE_GROWTH)
            stages = max(1, round(bold * min(SWEEP_SHARE * done / pace, MAX_STAGES)))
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
