"""Between stored pixels and the planes that methods work on: float32, N x C x H x W, 0 to 255."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Planes = Any
"""A numpy array on the CPU, so that torch need not be imported; else a torch tensor."""


def to_planes(images: Sequence[NDArray[Any]], white: float, device: str = "cpu") -> Planes:
    """From H x W x C arrays of one shape."""
    stack = np.stack(images).transpose(0, 3, 1, 2)
    if device == "cpu":
        planes: Planes = stack.astype(np.float32)
    else:
        import torch

        planes = torch.from_numpy(stack).to(device).float()
    planes *= 255 / white
    return planes


def finish(planes: Planes, white: float, *, whole: bool, stretch: bool = False) -> Planes:
    """Clip and scale to 0..white, rounding to nearest if the pixels are `whole` numbers."""
    planes = planes.clip(0, 255)
    for image in planes if stretch else ():
        low, high = image.min(), image.max()
        if high - low > 1e-3:  # A flat image has nothing to stretch but rounding errors.
            image[...] = ((image - low) * (255 / (high - low))).clip(0, 255)
    planes *= white / 255
    return planes.round() if whole else planes


def from_planes(
    planes: Planes, white: float, dtype: np.dtype[Any], *, stretch: bool = False
) -> NDArray[Any]:
    """To an N x H x W x C array."""
    planes = finish(planes, white, whole=dtype.kind == "u", stretch=stretch)
    if isinstance(planes, np.ndarray):
        return planes.transpose(0, 2, 3, 1).astype(dtype, order="C")

    import torch

    narrowed = planes.to(getattr(torch, dtype.name))  # before the transfer, to keep it small
    return np.asarray(narrowed.permute(0, 2, 3, 1).contiguous().cpu().numpy())
