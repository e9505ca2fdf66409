"""One model on one dataset."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.learning.data import FOR_EVALUATION, DataFolder
from eedcli.learning.evaluation.cues import Cue
from eedcli.learning.evaluation.evaluators.evaluator import Batch
from eedcli.learning.evaluation.matching import match_classes
from eedcli.learning.evaluation.model import Model, imagenet
from eedcli.learning.evaluation.results import GEIRHOS_CONFLICTS, OWN_CONFLICTS, Conditions, Score
from eedcli.learning.evaluation.saved_predictions import SavedPredictions
from eedcli.learning.processes import Processes
from eedcli.learning.tasks import TASKS, likely_task


@dataclass(frozen=True)
class EvaluationOptions:
    classes: ClassSet | None = None
    fgsm: tuple[float, ...] = ()
    segments: bool = False
    pooling: str = "mean"


class Evaluation:
    """Made for every pair before any is run, so that a mismatch shows at once."""

    def __init__(self, model: Model, folder: DataFolder, options: EvaluationOptions) -> None:
        self.model, self.options = model, options
        self.task = task = model.task or likely_task(folder.targets)
        whole = folder.split(task.labels(folder.targets), FOR_EVALUATION)
        self.outputs = model.classes or self._guess_outputs(whole.labels.names)
        self.classes, self.groups = match_classes(model, task, self.outputs, whole, options.classes)
        self.data = task.select(whole, self.classes).limited()
        self.preprocessing = task.preprocessing(model.preprocessing, self.data)
        known = {kind for each in TASKS.values() for kind in each.evaluators}
        for kind in known - set(task.evaluators):
            if kind.option and getattr(options, kind.option):
                raise UsageError(f"--{kind.option} is not for {model.source}, a {task.noun}.")
        wanted = (k for k in task.evaluators if k.option is None or getattr(options, k.option))
        self.evaluators = [kind(self) for kind in wanted]
        self.repeats = self._count_repeats()
        if 2 * (self.repeats or 0) > len(self.data) and not folder.options.split:
            raise UsageError(
                f"{model.source} was trained on {self.repeats:,} of the very samples of "
                f"{folder.name} that would be scored ({len(self.data):,} in {self.data.split}). "
                f"Make a real val split or, with --on, give --split {self.data.split}."
            )

    def _count_repeats(self) -> int | None:
        """The samples that the model was trained on, if that is known."""
        if self.model.trained_on is not None:
            return self.data.identity.count_in(self.model.trained_on)
        return len(self.data) if self.data.names_id in self.model.trained_on_names else None

    @property
    def cue(self) -> Cue:
        return Cue(self.data.folder.cue, self.data.identity.samples)

    @property
    def conditions(self) -> Conditions:
        model, data = self.model, self.data
        conflicts = OWN_CONFLICTS if data.folder.made_conflicts else GEIRHOS_CONFLICTS
        return Conditions(
            architecture=model.architecture or model.source,
            schedule=model.schedule,
            preprocessing=str(self.preprocessing or "whole, at its own size"),
            repeats=self.repeats,
            cue_conflicts=conflicts if data.textures else None,
            caveats=model.caveats,
        )

    def _guess_outputs(self, own: list[str]) -> ClassSet:
        model = self.model
        if model.load and self.task.count_outputs(model.load(), model.preprocessing.size) == 1000:
            return imagenet()
        return self.options.classes or ClassSet.of(own)

    @property
    def samples(self) -> Hashable:
        """Equal for evaluations that read the same photographs and targets."""
        return id(self.data.labels), self.data.split, str(self.classes.to_json())

    def predictor(self, network: nn.Module | None, device: torch.device) -> Callable[..., Batch]:
        """From a batch's indices, images and truth to what evaluators are fed."""
        if network is None:
            assert self.model.saved
            saved = SavedPredictions(self.model.saved, self.data, self.classes)
            return lambda indices, images, truth: Batch(
                indices, images, truth, saved.read(indices[0], truth.shape[1:])[None]
            )
        count = len(self.outputs.names)
        pooling = self.options.pooling if count == 1000 else None
        model = self.task.regrouped(network, count, self.groups, pooling)

        def predict(indices: range, images: Any, truth: Any) -> Batch:
            inputs = self.task.inputs(images, device)
            return Batch(indices, images, truth, self.task.predict(model, inputs), inputs, model)

        return predict

    def score(self, processes: Processes) -> Score:
        score = Score(self.data.split, len(self.data), self.data.skipped, self.classes.names, {})
        for evaluator in self.evaluators:
            evaluator.merge(processes.gather(evaluator.state))
            evaluator.read(score)
        self.evaluators.clear()
        return score
