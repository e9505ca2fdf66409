"""The models that can be evaluated: our runs, timm's, a user's own, and saved predictions."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.learning.evaluation.model import Model, imagenet
from eedcli.learning.evaluation.runs import open_run
from eedcli.learning.models.classifiers import from_timm, timm_config
from eedcli.learning.models.parts import Normalise
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks import TASKS


def open_model(source: str) -> Model:
    scheme, _, rest = source.partition(":")
    if os.path.exists(source) or scheme not in ("timm", "py", "predictions"):
        return open_run(source)
    if scheme == "predictions":
        if not os.path.isdir(rest):
            raise UsageError(f"{source}: {rest} is no folder.")
        return Model(source, source, source, saved=Path(rest), task=TASKS["segment"])
    return _timm(source, rest) if scheme == "timm" else _function(source, rest)


def _timm(source: str, name: str) -> Model:
    config = timm_config(name)
    if config is None or config.num_classes != len(imagenet().names):
        raise UsageError(f"{source} is no classifier of ImageNet's 1000 classes. Wrap it as py:.")
    normalise = Normalise(config.mean, config.std)
    return Model(
        *(source, source, source),
        load=lambda: nn.Sequential(normalise, from_timm(name, pretrained=True)),
        task=TASKS["classify"],
        classes=imagenet(),
        preprocessing=Preprocessing(config.input_size[-1], config.crop_pct, config.interpolation),
    )


def _function(source: str, name: str) -> Model:
    module, _, function = name.rpartition(":")
    sys.path.insert(0, os.getcwd())
    try:
        model: Any = getattr(importlib.import_module(module), function)()
    except Exception as error:  # the user's own code
        raise UsageError(f"{source}: {type(error).__name__}: {error}") from None
    if not isinstance(model, nn.Module) or getattr(model, "kind", "classify") not in TASKS:
        raise UsageError(f"{source} should return a torch module, of the kind {'|'.join(TASKS)}.")
    names = getattr(model, "classes", None)
    return Model(
        *(source, source, source),
        load=lambda: model,
        task=TASKS.get(getattr(model, "kind", "")),
        classes=None if names is None else ClassSet.of(names),
        preprocessing=Preprocessing(
            getattr(model, "size", 224), getattr(model, "crop_share", None)
        ),
    )
