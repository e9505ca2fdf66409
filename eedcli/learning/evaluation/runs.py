"""Our own runs as models."""

import json
import os
from pathlib import Path

import torch
from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.files import file_digest
from eedcli.learning.evaluation.model import Model
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks import TASKS
from eedcli.settings import Training
from eedcli.weights.files import locate_weights, read_description, read_weights


def open_run(source: str) -> Model:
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
