"""One model on one dataset."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import torch
from PIL import Image

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError
from eedcli.learning import drawing, metrics
from eedcli.learning.attacks import fgsm
from eedcli.learning.labelled import FOR_EVALUATION, Labelled, Source
from eedcli.learning.loading import load_ahead
from eedcli.learning.matching import match_classes, regrouped
from eedcli.learning.saved_predictions import SavedPredictions
from eedcli.learning.subjects import Subject, imagenet
from eedcli.learning.tasks import TASKS
from eedcli.learning.tasks.task import Example, Pixels
from eedcli.learning.world import World

_EXAMPLES = 2
_CLASSIFY_BATCH = {"cpu": 16, "cuda": 128}


@dataclass(frozen=True)
class Questions:
    classes: ClassSet | None = None
    fgsm: tuple[float, ...] = ()
    segments: bool = False
    pooling: str = "mean"


@dataclass
class Score:
    split: str
    samples: int
    skipped: int
    classes: list[str]
    metrics: dict[str, float]
    segments: list[list[Any]] = field(default_factory=list)
    """Photograph, class, number, pixels, IoU, boundary visibility."""
    examples: list[Pixels] = field(default_factory=list)
    """The photograph, the truth and the prediction, for each of a few samples."""


class Scoring:
    """Made for every pair before any is run, so that a mismatch shows at once."""

    def __init__(self, subject: Subject, source: Source, questions: Questions) -> None:
        self.subject, self.questions = subject, questions
        self.kind = subject.kind or source.likely_kind
        self.task, self.data = TASKS[self.kind], Labelled(source, self.kind, FOR_EVALUATION)
        if questions.fgsm and (self.kind == "detect" or subject.saved):
            raise UsageError(
                f"--fgsm needs a classifier or a segmenter, and {subject.source} is none."
            )
        if questions.segments and self.kind != "segment":
            raise UsageError(f"--segments needs a segmenter, and {subject.source} is none.")
        self.outputs = subject.classes or self._guess_outputs()
        self.classes, self.groups = match_classes(
            subject, self.outputs, self.data, questions.classes
        )
        self.data.keep_only(self.classes)
        if self.data.samples_id in subject.trained_on and not source.reading.split:
            raise UsageError(
                f"{subject.source} was trained on the very samples of {source.name}, which has no "
                f"other labelled split. Make a val split, or give --split {self.data.split}."
            )

    def _guess_outputs(self) -> ClassSet:
        if self.kind == "classify" and self.subject.load:
            with torch.no_grad():
                blank = torch.zeros(1, 3, self.subject.size, self.subject.size)
                if self.subject.load().cpu().eval()(blank).shape[1:] == (1000,):
                    return imagenet()
        return self.questions.classes or ClassSet.of(self.data.own_classes)

    def example(self, index: int) -> Example:
        image, target = self.data.read(index, self.classes)
        if self.kind == "classify":
            # Cue conflicts are shown whole, as in the published measurements.
            share = None if self.data.textures else self.subject.crop_share
            image = _fitted(image, self.subject.size, share, self.subject.interpolation)
        return image, target

    def batches(self, world: World) -> Sequence[range]:
        """Dealt out whole and unpadded, so any number of processes gives the same numbers."""
        step = _CLASSIFY_BATCH.get(world.device.type, 16) if self.kind == "classify" else 1
        indices = range(len(self.data))
        return world.shard.take([indices[start : start + step] for start in indices[::step]])

    def run(self, world: World, progress: Callable[[float], None]) -> Score:
        batches, indices = self.batches(world), range(len(self.data))
        predictions = self._predictor(world)
        shown = indices[len(indices) // (2 * _EXAMPLES) :: max(1, len(indices) // _EXAMPLES)][
            :_EXAMPLES
        ]

        def load(batch: range) -> tuple[Any, Any]:
            return self.task.collate(list(map(self.example, batch)))

        tallies: dict[str, Any] = {}
        details: list[tuple[Any, ...]] = []
        for batch, (images, truth) in zip(batches, load_ahead(load, batches, world), strict=True):
            with torch.no_grad():
                found = dict(predictions(batch, images, truth))
            for name, predicted in found.items():
                tally = self.task.tally(truth, predicted, len(self.classes.names))
                if name in tallies:
                    tallies[name] += tally
                else:
                    tallies[name] = tally
            first = np.asarray(images[0]), np.asarray(truth[0]), found[""][0]
            details.append((batch[0], *self._details(batch, found[""], first, batch[0] in shown)))
            progress(1 / len(batches))
        gathered = world.gather((tallies, details))
        details = sorted((row for _, rows in gathered for row in rows), key=lambda row: row[0])
        totals = {name: [own[name] for own, _ in gathered if own] for name in gathered[0][0]}
        if self.kind == "detect":  # Equal scores are ranked by the order of the images.
            totals[""] = [[row] for turn in _interleaved(totals[""]) for row in turn]
        tallies = {name: reduce(operator.iadd, parts) for name, parts in totals.items()}
        answers, segments, examples = ([x for row in details for x in row[i]] for i in (1, 2, 3))
        scores = self._scores(tallies, answers)
        counts = len(self.data), self.data.skipped
        return Score(self.data.split, *counts, self.classes.names, scores, segments, examples)

    def _predictor(self, world: World) -> Callable[..., Iterable[tuple[str, Any]]]:
        """Gives the clean prediction under the name "", then one for each attack."""
        if self.subject.load is None:
            assert self.subject.saved
            saved = SavedPredictions(self.subject.saved, self.data, self.classes)
            return lambda batch, images, truth: [("", saved.read(batch[0], truth.shape[1:])[None])]
        network = self.subject.load().eval().requires_grad_(False)
        network.to(world.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        pooling = self.questions.pooling if len(self.outputs.names) == 1000 else None
        model = regrouped(network, self.kind, len(self.outputs.names), self.groups, pooling)

        def predictions(batch: range, images: Any, truth: Any) -> Iterable[tuple[str, Any]]:
            inputs = self.task.inputs(images, world.device)
            yield "", self.task.predict(model, inputs)
            if epsilons := self.questions.fgsm:
                for form, epsilon, attacked in fgsm(
                    model, inputs, truth.to(world.device).long(), epsilons
                ):
                    yield f"{form}/{epsilon:g}", self.task.predict(model, attacked)

        return predictions

    def _details(
        self, batch: range, predicted: Any, first: tuple[Any, Any, Any], shown: bool
    ) -> tuple[list[Any], list[Any], list[Any]]:
        if self.kind == "classify":
            return predicted.tolist(), [], []
        image, truth, found = first
        segments = metrics.segments(truth, found, image) if self.questions.segments else ()
        key, names = self.data.photos[batch[0]].key, self.classes.names
        rows = [[key, names[s.label], *s[1:3], float(s.iou), float(s.visibility)] for s in segments]
        return [], rows, drawing.side_by_side(image, truth, found) if shown else []

    def _scores(self, tallies: dict[str, Any], answers: list[int]) -> dict[str, float]:
        names = self.classes.names
        scores = self.task.scores(tallies.pop(""), names)
        key = "accuracy" if self.kind == "classify" else "pixel_accuracy"
        for attack, tally in tallies.items():
            attacked = scores[f"fgsm_accuracy/{attack}"] = self.task.scores(tally, names)[key]
            if scores[key]:
                scores[f"fgsm_relative/{attack}"] = attacked / scores[key]
        if textures := self.data.textures:
            pairs = ((self.data.class_of(photo), textures[photo.key]) for photo in self.data.photos)
            shapes, cues = np.transpose(
                [[self.classes.index(str(n)) for n in pair] for pair in pairs]
            )
            scores |= metrics.shape_bias(shapes, cues, np.array(answers))
        return scores


def _interleaved(lists: list[list[Any]]) -> Iterable[list[Any]]:
    return ([rows[i] for rows in lists if i < len(rows)] for i in range(len(lists[0])))


def _fitted(pixels: Pixels, size: int, crop_share: float | None, interpolation: str) -> Pixels:
    image, resampling = Image.fromarray(pixels), Image.Resampling[interpolation.upper()]
    if crop_share is None:
        return np.asarray(image.resize((size, size), resampling))
    shorter = max(size, int(size / crop_share))
    width, height = (shorter * side // min(image.size) for side in image.size)
    left, top = round((width - size) / 2), round((height - size) / 2)
    return np.asarray(image.resize((width, height), resampling))[
        top : top + size, left : left + size
    ]
