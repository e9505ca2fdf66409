"""What the three kinds of model share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from eedcli.weights.published import find_published, load_into

IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
MINI_WIDTHS = (16, 32, 64, 128)


class Normalise(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        # As long as a row and laid out like one, since three channels alone do not vectorise.
        row = images[0, :, :1].detach()
        mean, deviation = (torch.empty_like(row).copy_(v) for v in (self.mean, self.deviation))
        return (images - mean).div_(deviation)


def load_imagenet(module: nn.Module, architecture: str, prefix: str = "") -> None:
    """Torchvision's weights, from the hub like all our other downloads."""
    load_into(module, find_published(f"timm/{architecture}.tv_in1k"), prefix)


def block(before: int, after: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(before, after, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(after), nn.ReLU(True))


def mini_encoder() -> nn.Sequential:
    """Four stages, each of half the size, small enough to train on a laptop's CPU in minutes."""
    stages = [block(3, MINI_WIDTHS[0], 2)]
    stages += [nn.Sequential(block(a, b, 2), block(b, b)) for a, b in pairwise(MINI_WIDTHS)]
    stages[-1].append(block(MINI_WIDTHS[-1], MINI_WIDTHS[-1], dilation=2))
    return nn.Sequential(*stages)
