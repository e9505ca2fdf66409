"""The per-pixel arithmetic, written once: Numba and Triton both compile these functions.

They may use only operators and their arguments. Around a corner, `p q` are the two pixels above
and `r s` the two below.
"""

from collections.abc import Callable
from typing import Any

Value = Any
"""A number, a SIMD vector or a Triton block."""
Root = Callable[[Value], Value]


def add_structure(
    a: Value, b: Value, c: Value, p: Value, q: Value, r: Value, s: Value, mix: Value
) -> tuple[Value, Value, Value]:
    """Add one channel to four times the structure tensor. `mix` is 1 - 2 alpha."""
    falling, rising = s - p, q - r
    gx, gy = falling + rising, falling - rising
    m = (p - q) + (s - r)
    w = mix * m * m
    return a + w + gx * gx, b + gx * gy, c + w + gy * gy


def tensor_scale(channels: int, kappa: float) -> float:
    """From the sums of `add_structure` to the tensor over kappa. Grey counts three times."""
    return 3 / channels / 4 / kappa


def corner_weights(
    a: Value, b: Value, c: Value, scale: Value, mix: Value, sqrt: Root
) -> tuple[Value, Value, Value, Value]:
    """How strongly a corner couples p with s, q with r, pixels side by side, and stacked ones.

    With ni = 1 / gi, the product and the sum of n1 and n2 follow from trace and determinant. That
    saves a root and two divisions, and equal eigenvalues need no special case.
    """
    trace = (a + c) * scale
    rest = 1.0 - (a * c - b * b) * (scale * scale)
    product = sqrt(trace * trace + rest * rest)
    sum_squared = trace * trace + 2.0 * (rest + product)
    half = 0.5 / (product * sqrt(sum_squared))
    mean = sum_squared * half  # (A + C) / 2
    slope = trace * scale * half  # -h / 2
    shear = 2.0 * b * slope  # -B
    stretch = (a - c) * slope  # (C - A) / 2
    mixed = mix * mean
    return mean - mixed - shear, mean - mixed + shear, mixed - stretch, mixed + stretch


def row_flow(
    centre: Value, left: Value, middle: Value, right: Value, wl: Value, wm: Value, wr: Value
) -> Value:
    """What flows into `centre` from the three pixels above it, or the three below."""
    return wl * (left - centre) + wm * (middle - centre) + wr * (right - centre)


def next_stage(
    centre: Value,
    previous: Value,
    left: Value,
    right: Value,
    wl: Value,
    wr: Value,
    row_flows: Value,
    gain: Value,
    momentum: Value,
) -> Value:
    """u + gain L(u) + momentum (u - previous). Differences keep a flat image exactly flat."""
    flow = row_flows + wl * (left - centre) + wr * (right - centre)
    return centre + (gain * flow + momentum * (centre - previous))


def look_ahead(centre: Value, previous: Value, lead: Value) -> Value:
    """Where a pixel will be `lead` stages from now, if it keeps its pace."""
    return centre + lead * (centre - previous)
