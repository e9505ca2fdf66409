"""The models that can be evaluated: our runs, timm's, a user's own, and saved predictions."""

import importlib
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.files import file_digest
from eedcli.learning.models.classifiers import from_timm, timm_config
from eedcli.learning.models.parts import Normalise
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks import TASKS
from eedcli.learning.tasks.task import Task
from eedcli.settings import Training
from eedcli.weights.files import locate_weights, read_description, read_weights


@dataclass(eq=False)
class Model:
    source: str
    """As the user named it."""
    label: str
    group: str
    """Models that differ only in their seed share it."""
    load: Callable[[], nn.Module] | None = None
    saved: Path | None = None
    task: Task | None = None
    classes: ClassSet | None = None
    """This and the task are None where the data must tell."""
    classes_chosen: bool = False
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    seed: int | None = None
    trained_on: list[str] = field(default_factory=list)
    sha256: str | None = None

    def take_network(self, device: torch.device) -> nn.Module | None:
        """Once only, so that nothing keeps it alive after its evaluations."""
        load, self.load = self.load, None
        if load is None:
            return None
        network: Any = load().eval().requires_grad_(False)
        return network.to(device, memory_format=torch.channels_last)


@cache
def imagenet() -> ClassSet:
    from timm.data import ImageNetInfo

    return ClassSet.of(ImageNetInfo().label_names())


def open_model(source: str) -> Model:
    scheme, _, rest = source.partition(":")
    if os.path.exists(source) or scheme not in ("timm", "py", "predictions"):
        return _run(source)
    if scheme == "predictions":
        if not os.path.isdir(rest):
            raise UsageError(f"{source}: {rest} is no folder.")
        return Model(source, source, source, saved=Path(rest), task=TASKS["segment"])
    return _timm(source, rest) if scheme == "timm" else _function(source, rest)


def _run(source: str) -> Model:
    if not os.path.exists(source):
        raise UsageError(
            f"{source} does not exist. A MODEL is a run's folder, timm:NAME, py:module:function "
            "or predictions:DIR."
        )
    path = locate_weights(Path(source), "")
    run = read_description(path, *TASKS)
    training, classes = Training.model_validate(run["training"]), ClassSet.from_json(run["classes"])

    def load() -> nn.Module:
        task, state = TASKS[run["kind"]], read_weights(path, *TASKS)[0]
        model = task.build(run["model"], len(classes.names), training, False)
        counters = {k: v for k, v in model.state_dict().items() if "num_batches_tracked" in k}
        model.load_state_dict(counters | {key: torch.from_numpy(a) for key, a in state.items()})
        return model

    label = f"{run['model']} on {' + '.join(data['name'] for data in run['data'])}"
    if run["texturize"]:
        label += f", texturized {run['texturize']['strength']:g}"
    return Model(
        source,
        label,
        group=json.dumps(run | {"seed": None}),
        load=load,
        task=TASKS[run["kind"]],
        classes=classes,
        classes_chosen=run["classes_chosen"],
        preprocessing=Preprocessing(training.size),
        seed=run["seed"],
        trained_on=[data["samples"] for data in run["data"]],
        sha256=file_digest(path),
    )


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
