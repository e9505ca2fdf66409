from collections.abc import Callable
from functools import partial
from typing import Any

import torchvision
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import MultiScaleRoIAlign
from torchvision.ops.misc import FrozenBatchNorm2d

from eedcli.learning.models.parts import MINI_WIDTHS, load_imagenet, mini_encoder


def _single_level(backbone: Any, channels: int, classes: int, **options: Any) -> Any:
    backbone.out_channels = channels
    return FasterRCNN(
        backbone,
        None if "box_predictor" in options else classes,
        rpn_anchor_generator=AnchorGenerator(((32, 64, 128, 256, 512),), ((0.5, 1, 2),)),
        box_roi_pool=MultiScaleRoIAlign(["0"], 7, 2),
        **options,
    )


def _on_vgg(name: str, classes: int, pretrained: bool) -> Any:
    features = torchvision.models.get_model(name, weights=None, num_classes=1).features[:-1]
    if pretrained:
        load_imagenet(features, name, "features.")
    return _single_level(features, 512, classes)


def _on_resnet50(classes: int, pretrained: bool) -> Any:
    # Detection's batches are too small to improve on ImageNet's statistics.
    resnet = torchvision.models.resnet50(norm_layer=FrozenBatchNorm2d if pretrained else None)
    if pretrained:
        load_imagenet(resnet, "resnet50")
    levels = {f"layer{i + 1}": str(i) for i in range(4)}
    return FasterRCNN(BackboneWithFPN(resnet, levels, [256, 512, 1024, 2048], 256), classes)


def _mini(classes: int, pretrained: bool) -> Any:
    width = MINI_WIDTHS[-1]
    head = {
        "box_head": TwoMLPHead(width * 49, 128),
        "box_predictor": FastRCNNPredictor(128, classes),
    }
    few = {"box_batch_size_per_image": 64, "rpn_post_nms_top_n_test": 100}
    return _single_level(mini_encoder(), width, classes, **head, **few)


MODELS: dict[str, Callable[[int, bool], nn.Module]] = {
    "faster-rcnn-resnet50-fpn": _on_resnet50,
    "faster-rcnn-vgg11": partial(_on_vgg, "vgg11"),
    "faster-rcnn-vgg19": partial(_on_vgg, "vgg19"),
    "mini": _mini,
}


def _to_float32(module: nn.Module, inputs: Any, outputs: Any) -> Any:
    return tree_map_only(Tensor, Tensor.float, outputs)


def finish(model: Any, size: int, scale: tuple[float, float]) -> nn.Module:
    # Torchvision draws from these while training, and takes the last when predicting.
    model.transform.min_size = (*(round(size * zoom) for zoom in (*scale, sum(scale) / 2)), size)
    model.transform.max_size = 4 * size
    # Anchors and boxes take the dtype of these outputs, and bfloat16 cannot count pixels.
    for module in (model.backbone, model.rpn.head, model.roi_heads.box_predictor):
        module.register_forward_hook(_to_float32)
    return model
