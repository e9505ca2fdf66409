"""Training a classifier, a segmenter or a detector on a mix of datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageEnhance
from torch import Tensor, nn

from eedcli import presets
from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError, some
from eedcli.learning.course import Course, fingerprint
from eedcli.learning.labelled import FOR_TRAINING, Labelled, Source
from eedcli.learning.loop import Lesson
from eedcli.learning.tasks import TASKS
from eedcli.learning.tasks.task import Example, Pixels
from eedcli.methods.scale import from_planes, to_planes
from eedcli.operations.texturize import Texturize
from eedcli.settings import Texturizing, Training

_KEPT_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Recipe:
    model: str | None = None
    classes: ClassSet | None = None
    pretrained: bool = False
    texturize: float | str | None = None


class SupervisedCourse(Course):
    def __init__(self, kind: str, mix: Sequence[tuple[Source, float]], recipe: Recipe) -> None:
        self.kind, self.task, self.recipe = kind, TASKS[kind], recipe
        self.sources = [source.path for source, _ in mix]
        self.sets = [Labelled(source, kind, FOR_TRAINING) for source, _ in mix]
        self.chances = np.array([weight for _, weight in mix]) / sum(weight for _, weight in mix)
        self.model = recipe.model or self.task.default_model
        if recipe.pretrained and self.model == "mini":
            raise UsageError("There are no pretrained weights for mini.")
        first = self.sets[0]
        self.classes = recipe.classes or ClassSet.of(first.own_classes)
        for data in self.sets:
            if recipe.classes is None and data.own_classes != first.own_classes:
                other = sorted(set(data.own_classes) ^ set(first.own_classes))
                raise UsageError(
                    f"{first.name} and {data.name} differ in classes ({some(other)}). "
                    "Give --classes with those to learn."
                )
            data.keep_only(self.classes)
            data.require_something_to_learn(self.classes)
        if kind != "detect" and len(self.classes.names) < 2:
            raise UsageError(f"{first.source.path} has only the class {self.classes.names[0]}.")
        settings = presets.load(Texturizing, strength=recipe.texturize or 0)
        self.texturize = Texturize(settings) if settings.strength else None

    def describe(self) -> dict[str, Any]:
        data = [
            {
                "name": data.name,
                "chance": chance,
                "samples": data.samples_id,
                "skipped": data.skipped,
            }
            | {"files": fingerprint(data.photos)}
            | ({"white_level": data.source.white_level} if data.source.white_level else {})
            for data, chance in zip(self.sets, self.chances.round(9).tolist(), strict=True)
        ]
        return {
            "model": self.model,
            "pretrained": self.recipe.pretrained,
            "classes": self.classes.to_json(),
            "classes_chosen": self.recipe.classes is not None,
            "texturize": self.texturize.variants()[""] if self.texturize else None,
            "data": data,
        }

    def lesson(self, training: Training) -> Lesson:
        return _Lesson(self, training)


class _Lesson(Lesson):
    def __init__(self, course: SupervisedCourse, training: Training) -> None:
        self.course, self.training, self.task = course, training, course.task
        classes, pretrained = len(course.classes.names), course.recipe.pretrained
        self.model = self.task.build(course.model, classes, training, pretrained)
        self.size, self.smallest_batch = len(course.sets[0]), self.task.smallest_batch
        self._kept: dict[tuple[int, int], tuple[Image.Image, Any]] = {}
        self._room = _KEPT_BYTES

    def _read(self, which: int, index: int) -> tuple[Image.Image, Any]:
        """Kept for the next epoch where there is room, unless other processes do the decoding."""
        if (example := self._kept.get((which, index))) is None:
            pixels, target = self.course.sets[which].read(index, self.course.classes)
            example = Image.fromarray(pixels), target
            self._room -= pixels.nbytes * 4 // 3 + np.asarray(target).nbytes
            if self._room > 0 and torch.utils.data.get_worker_info() is None:
                self._kept[which, index] = example
        return example

    def example(self, index: int, rng: np.random.Generator) -> Example:
        which = int(rng.choice(len(self.course.sets), p=self.course.chances))
        if (count := len(self.course.sets[which])) != self.size:
            index = int(rng.integers(count))
        image, target = self._read(which, index)
        pixels, target = self.task.augment(image, target, self.training, rng)
        if jitter := self.training.colour_jitter:
            pixels = _jittered(pixels, rng.uniform(1 - jitter, 1 + jitter, 3))
        if texturize := self.course.texturize:
            planes = texturize.on_planes(to_planes([pixels], 255), [int(rng.integers(2**62))])
            [pixels] = from_planes(planes, 255, pixels.dtype)
        return pixels, target

    def collate(self, examples: list[Any]) -> Any:
        return self.task.collate(examples)

    def loss(self, model: nn.Module, batch: Any, device: torch.device) -> Tensor:
        return self.task.loss(model, batch, device)


def _jittered(pixels: Pixels, factors: Any) -> Pixels:
    image = Image.fromarray(pixels)
    qualities = (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color)
    for quality, factor in zip(qualities, factors, strict=True):
        image = quality(image).enhance(factor)
    return np.asarray(image)
