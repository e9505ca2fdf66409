"""Our own runs as models."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.files import file_digest
from eedcli.learning.evaluation.model import Model
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks import TASKS
from eedcli.learning.training.run_folder import decisive, read_samples
from eedcli.settings import Training
from eedcli.weights.files import locate_weights, read_description, read_weights, using_weights


def open_run(source: str) -> Model:
    if not os.path.exists(source):
        raise UsageError(
            f"{source} does not exist. A MODEL is a run's folder, timm:NAME, py:module:function, "
            "py:file.py:function or predictions:DIR."
        )
    path = locate_weights(Path(source), "")
    with using_weights(path):
        return _model(source, path, read_description(path, *TASKS))


def _model(source: str, path: Path, run: dict[str, Any]) -> Model:
    training, classes = Training.model_validate(run["training"]), ClassSet.from_json(run["classes"])

    def load() -> nn.Module:
        task, state = TASKS[run["kind"]], read_weights(path, *TASKS)[0]
        model = task.build(run["model"], len(classes.names), training, False)
        counters = {k: v for k, v in model.state_dict().items() if "num_batches_tracked" in k}
        with using_weights(path):
            model.load_state_dict(counters | {k: torch.from_numpy(a) for k, a in state.items()})
        return model

    label = f"{run['model']} on {' + '.join(data['name'] for data in run['data'])}"
    if run["texturize"]:
        label += f", texturized {run['texturize']['strength']:g}"
    return Model(
        source,
        label,
        group=json.dumps(decisive(run) | {"seed": None}, sort_keys=True),
        load=load,
        task=TASKS[run["kind"]],
        classes=classes,
        classes_chosen=run["classes_chosen"],
        preprocessing=Preprocessing(training.size),
        seed=run["seed"],
        architecture=run["model"] + ", pretrained" * run["pretrained"],
        schedule=_schedule(training),
        is_smoke="smoke" in run,
        caveats=[] if "content" in run else ["unverified labels"],
        trained_on=read_samples(path.parent, run),
        trained_on_names=[data["samples"] for data in run["data"]],
        sha256=file_digest(path),
    )


def _schedule(own: Training) -> str:
    length = f"{own.iterations:,} steps" if own.iterations else f"{own.epochs:g} epochs"
    return f"{length}, batch {own.batch_size}, {own.size} px, {own.optimizer} {own.learning_rate:g}"
