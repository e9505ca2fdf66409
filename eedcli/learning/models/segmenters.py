from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torchvision
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from eedcli.learning.models.parts import (
    IMAGENET,
    MINI_WIDTHS,
    Normalise,
    block,
    load_imagenet,
    mini_encoder,
)


def _resized(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[2:] == like.shape[2:] else interpolate(x, like.shape[2:], mode="bilinear")


class AnySize(nn.Module):
    """Pads to a multiple of 32, and gives logits at the image's own size."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.normalise, self.network = Normalise(*IMAGENET), network

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        padded = pad(self.normalise(images), (0, -width % 32, 0, -height % 32))
        return _resized(self.network(padded), padded)[..., :height, :width]


class Mini(nn.Module):
    """A small U-Net."""

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = mini_encoder()
        self.decoder = nn.ModuleList(block(b, a) for a, b in pairwise(MINI_WIDTHS[1:]))
        self.head = nn.Sequential(block(MINI_WIDTHS[1], 32), nn.Conv2d(32, classes, 1))

    def forward(self, x: Tensor) -> Tensor:
        skips = [x := stage(x) for stage in self.encoder]
        for up, skip in zip(reversed(self.decoder), skips[2:0:-1], strict=True):
            x = _resized(up(x), skip) + skip
        return self.head(x)


class FcnVgg16(nn.Module):
    """FCN-8s of Long et al."""

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.features = torchvision.models.vgg16(weights=None, num_classes=1).features
        if pretrained:
            load_imagenet(self.features, "vgg16", "features.")
        wide = nn.Conv2d(512, 4096, 7, padding=3), nn.Conv2d(4096, 4096, 1)
        self.top = nn.Sequential(*(m for c in wide for m in (c, nn.ReLU(True), nn.Dropout2d())))
        self.scores = nn.ModuleList(nn.Conv2d(width, classes, 1) for width in (4096, 512, 256))

    def forward(self, x: Tensor) -> Tensor:
        pool3 = self.features[:17](x)
        pool4 = self.features[17:24](pool3)
        x = self.scores[0](self.top(self.features[24:](pool4)))
        x = _resized(x, pool4) + self.scores[1](pool4)
        return _resized(x, pool3) + self.scores[2](pool3)


class DeepLabV2(nn.Module):
    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        resnet = torchvision.models.resnet101(replace_stride_with_dilation=[False, True, True])
        if pretrained:
            load_imagenet(resnet, "resnet101")
        self.backbone = nn.Sequential(*list(resnet.children())[:-2])
        self.pyramid = nn.ModuleList(nn.Conv2d(2048, classes, 3, 1, r, r) for r in (6, 12, 18, 24))

    def forward(self, x: Tensor) -> Tensor:
        x = self.backbone(x)
        return sum(branch(x) for branch in self.pyramid)  # type: ignore[return-value]


def _from_smp(architecture: str, encoder: str) -> Callable[[int, bool], nn.Module]:
    def build(classes: int, pretrained: bool) -> Any:
        import segmentation_models_pytorch as smp

        own_weights = "imagenet" if pretrained and encoder.startswith("mit") else None
        network = smp.create_model(architecture, encoder, own_weights, classes=classes)
        if pretrained and not own_weights:
            load_imagenet(network.encoder, encoder)
        return network

    return build


MODELS: dict[str, Callable[[int, bool], nn.Module]] = {
    "deeplabv3plus": _from_smp("deeplabv3plus", "resnet50"),
    "segformer-b1": _from_smp("segformer", "mit_b1"),
    "fpn-vgg16": _from_smp("fpn", "vgg16"),
    "fcn-vgg16": FcnVgg16,
    "deeplabv2-resnet101": DeepLabV2,
    "mini": Mini,
}
