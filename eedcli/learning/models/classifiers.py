from contextlib import suppress
from typing import Any

from torch import nn

from eedcli.errors import EedError, UsageError
from eedcli.learning.models.parts import IMAGENET, MINI_WIDTHS, Normalise, mini_encoder


def timm_config(name: str) -> Any:
    import timm

    with suppress(RuntimeError):  # for a tag that it does not have
        if timm.is_model(name):
            return timm.get_pretrained_cfg(name)
    similar = timm.list_models(f"{name[:5]}*")[:8] or ["resnet34"]
    raise UsageError(f"timm has no model {name}. Some that it has: {', '.join(similar)}.")


def from_timm(name: str, *, pretrained: bool, size: int | None = None, **options: Any) -> Any:
    import timm

    config = timm_config(name)
    try:
        if size and config and config.fixed_input_size:
            options["img_size"] = size
        return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:  # The hub's client has no common base for network errors.
        raise EedError(f"Cannot load {name} from timm: {str(error).splitlines()[0]}") from None


def build(name: str, classes: int, size: int, pretrained: bool) -> nn.Module:
    if name == "mini":
        head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(MINI_WIDTHS[-1], classes)
        return nn.Sequential(Normalise(*IMAGENET), mini_encoder(), *head)
    network = from_timm(name, pretrained=pretrained, size=size, num_classes=classes)
    config = network.pretrained_cfg
    return nn.Sequential(Normalise(config["mean"], config["std"]), network)
