"""The models that can be evaluated: our runs, timm's, a user's own, and saved predictions."""

import os
from pathlib import Path

from torch import nn

from eedcli.errors import UsageError
from eedcli.learning.evaluation.model import Model, imagenet
from eedcli.learning.evaluation.runs import open_run
from eedcli.learning.evaluation.user_models import open_function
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
    return _timm(source, rest) if scheme == "timm" else open_function(source, rest)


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
        preprocessing=Preprocessing.of_timm(config),
    )
