"""A style is the mean and deviation of each channel of an image's features."""

from collections.abc import Sequence

import torch
from torch import Tensor


def moments(features: Tensor) -> Tensor:
    """N x 2 x C x 1 x 1."""
    features = features.float()
    mean = features.mean((2, 3), keepdim=True)
    count = features.shape[2] * features.shape[3]
    variance = (features - mean).square().sum((2, 3), keepdim=True) / max(1, count - 1)
    return torch.stack([mean, (variance + 1e-5).sqrt()], 1)


def restyle(features: Tensor, own: Tensor, style: Tensor, alpha: float = 1) -> Tensor:
    """Give features whose moments are `own` the moments `style`, or go `alpha` of the way."""
    target = own.lerp(style, alpha)
    gain = target[:, 1] / own[:, 1]
    return torch.addcmul(target[:, 0] - own[:, 0] * gain, features, gain)


def style_loss(found: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    """Squared errors of the means and of the deviations, summed over the levels."""
    errors = [2 * (a - b).square().mean() for a, b in zip(found, wanted, strict=True)]
    return torch.stack(errors).sum()
