"""Weights can load well and still ruin every picture, so they are tried on a small one first."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from eedcli.errors import UsageError

Image = NDArray[np.float32]
"""3 x H x W, from 0 to 1."""

_SIDE = 32
_FLAT = 1 / 255


def _stripes() -> Image:
    """In another direction for each colour."""
    y, x = np.mgrid[:_SIDE, :_SIDE] * (2 * np.pi / _SIDE)
    return np.asarray(0.5 + 0.4 * np.sin([x, y, x + y]), np.float32)


def check_painting(paint: Callable[[Image], Image], name: object) -> None:
    with np.errstate(all="ignore"):
        result = paint(_stripes())
    if not np.isfinite(result).all():
        fault = "values that are not finite"
    elif result.clip(0, 1).std((1, 2)).max() < _FLAT:
        fault = "a flat one"
    else:
        return
    raise UsageError(
        f"The weights {name} turn a test picture into {fault}. They are damaged, untrained or "
        "from a run that diverged. Give other --weights, or leave the flag out."
    )
