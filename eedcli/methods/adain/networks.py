"""The published networks. Images are N x 3 x H x W on the scale 0 to 1."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d


class Vgg16(nn.Module):
    """ImageNet's VGG16 up to relu4_1, with torchvision's and timm's keys.

    Edges are repeated. With zeros around the image, a decoder learns to paint a frame.
    """

    RELU_1_TO_4 = (1, 6, 11, 18)
    CHANNELS = (64 + 128, 256, 512)
    """Of what `for_decoder` gives."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 3
        for width in (64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512):
            if width:
                layers += [nn.Conv2d(channels, width, 3, 1, 1, padding_mode="replicate")]
            layers += [nn.ReLU(True) if width else nn.MaxPool2d(2)]
            channels = width or channels
        self.features = nn.Sequential(*layers)
        self.requires_grad_(False)

    def levels(self, images: Tensor) -> Iterator[Tensor]:
        """relu1_1 to relu4_1."""
        mean, deviation = images.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        x = (images - mean[:, None, None]) / deviation[:, None, None]
        for index, layer in enumerate(self.features):
            x = layer(x)
            if index in self.RELU_1_TO_4:
                yield x

    def forward(self, images: Tensor) -> list[Tensor]:
        return for_decoder(self.levels(images))


def for_decoder(levels: Iterable[Tensor]) -> list[Tensor]:
    """relu4_1 has the strokes, relu3_1 keeps shapes in place, the first two have the colours."""
    first, second, *deeper = (
        avg_pool2d(x, 4 >> index) if index < 2 else x for index, x in enumerate(levels)
    )
    return [torch.cat([first, second], 1), *deeper]


def _reflecting(channels: int, widths: Sequence[int], resampling: nn.Module) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for width in widths:
        conv = [nn.ReflectionPad2d(1), nn.Conv2d(channels, width, 3), nn.ReLU()] if width else []
        layers += conv or [resampling]
        channels = width or channels
    return layers


class Vgg19(nn.Sequential):
    """`vgg_normalised.pth` of naoto0804/pytorch-AdaIN, up to relu4_1."""

    def __init__(self) -> None:
        widths = (64, 64, 0, 128, 128, 0, 256, 256, 256, 256, 0, 512)
        super().__init__(
            nn.Conv2d(3, 3, 1), *_reflecting(3, widths, nn.MaxPool2d(2, ceil_mode=True))
        )

    def forward(self, input: Tensor) -> list[Tensor]:
        return [reduce(lambda x, layer: layer(x), self, input)]


class Vgg19Decoder(nn.Sequential):
    """`decoder.pth` of the same project."""

    def __init__(self) -> None:
        widths = (256, 0, 256, 256, 256, 128, 0, 128, 64, 0, 64, 3)
        super().__init__(*_reflecting(512, widths, nn.Upsample(scale_factor=2))[:-1])

    def noise(self, seeds: Sequence[int], size: Sequence[int]) -> list[Tensor]:
        return []

    def forward(self, input: Sequence[Tensor], *moments: Sequence[Tensor]) -> Tensor:
        return reduce(lambda x, layer: layer(x), self, input[0])
