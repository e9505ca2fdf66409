"""A style is the mean and deviation of each channel of an image's features."""

from typing import Any

import torch
from torch import Tensor


def moments(features: Tensor) -> Tensor:
    """N x 2 x C x 1 x 1."""
    return _Moments.apply(features)


class _Moments(torch.autograd.Function):
    """The gradient by hand is one pass over the features, where autograd makes several."""

    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        count = features.shape[2] * features.shape[3]
        mean = features.sum((2, 3), keepdim=True).float() / count
        centred = features - mean.to(features.dtype)
        squares = centred.square().sum((2, 3), keepdim=True).float()
        deviation = (squares / max(1, count - 1) + 1e-5).sqrt()
        ctx.save_for_backward(centred, deviation)
        return torch.stack([mean, deviation], 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        centred, deviation = ctx.saved_tensors
        count = centred.shape[2] * centred.shape[3]
        of_mean, of_deviation = gradients[0].unbind(1)
        slope = of_deviation / deviation / max(1, count - 1)
        return (centred * slope.to(centred.dtype)).add_((of_mean / count).to(centred.dtype))


def restyle(features: Tensor, own: Tensor, wanted: Tensor) -> Tensor:
    """Give features whose moments are `own` the moments `wanted`."""
    gain = wanted[:, 1] / own[:, 1]
    return torch.addcmul(wanted[:, 0] - own[:, 0] * gain, features, gain)


def mixed(first: Tensor, second: Tensor, share: Tensor) -> Tensor:
    """The moments of a picture of which `share` (N) is like the second and the rest the first."""
    share = share[:, None, None, None]
    between = share * (1 - share) * (first[:, 0] - second[:, 0]).square()
    variance = first[:, 1].square().lerp(second[:, 1].square(), share) + between
    return torch.stack([first[:, 0].lerp(second[:, 0], share), variance.sqrt()], 1)
