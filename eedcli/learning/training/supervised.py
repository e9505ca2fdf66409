"""Training a classifier, a segmenter or a detector on a mix of datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageEnhance
from torch import Tensor, nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError, some
from eedcli.files import fingerprint
from eedcli.learning.data import FOR_TRAINING, DataFolder, samples_text
from eedcli.learning.identity import SampleIds, all_ids, names_and_sizes
from eedcli.learning.tasks import TASKS
from eedcli.learning.tasks.task import Example, Pixels
from eedcli.learning.training.job import TrainingJob
from eedcli.learning.training.loop import TrainingModule
from eedcli.methods.scale import from_planes, to_planes
from eedcli.operations.texturize import Texturize
from eedcli.pipeline.operation import Context
from eedcli.settings import Training

_KEPT_BYTES = 2_000_000_000


@dataclass(frozen=True)
class ModelOptions:
    model: str | None = None
    classes: ClassSet | None = None
    pretrained: bool = False
    texturize: float | str | None = None

    @cached_property
    def texturizer(self) -> Texturize | None:
        texturize = Texturize.from_preset(strength=self.texturize or 0)
        return texturize if texturize.settings.strength else None

    def describe(self, kind: str) -> dict[str, Any]:
        return {
            "model": self.model or TASKS[kind].default_model,
            "pretrained": self.pretrained,
            **({"classes": self.classes.to_json()} if self.classes else {}),
            "classes_chosen": self.classes is not None,
            "texturize": self.texturizer.variants()[""] if self.texturizer else None,
        }


class SupervisedJob(TrainingJob):
    def __init__(
        self, kind: str, mix: Sequence[tuple[DataFolder, float]], options: ModelOptions
    ) -> None:
        self.kind, self.task, self.options = kind, TASKS[kind], options
        self.sources = [source.path for source, _ in mix]
        self.sets = [own.split(self.task.labels(own.targets), FOR_TRAINING) for own, _ in mix]
        self.chances = np.array([weight for _, weight in mix]) / sum(weight for _, weight in mix)
        self.model = options.model or self.task.default_model
        if options.pretrained and self.model == "mini":
            raise UsageError("There are no pretrained weights for mini.")
        first = self.sets[0]
        self.classes = options.classes or ClassSet.of(first.labels.names)
        for data in self.sets:
            if options.classes is None and data.labels.names != first.labels.names:
                other = sorted(set(data.labels.names) ^ set(first.labels.names))
                raise UsageError(
                    f"{first.name} and {data.name} differ in classes ({some(other)}). "
                    "Give --classes with those to learn."
                )
        self.sets = [self.task.select(data, self.classes) for data in self.sets]
        for data in self.sets:
            data.require_something_to_learn(self.classes)
        if len(self.classes.names) < self.task.least_classes:
            raise UsageError(f"{first.folder.path} has only the class {self.classes.names[0]}.")
        self.sets = [data.limited() for data in self.sets]

    def summary(self) -> list[str]:
        counts = (
            (data.name, samples_text(len(data), data.split, data.skipped)) for data in self.sets
        )
        return [f"{name}: {text}, {len(self.classes.names)} classes" for name, text in counts]

    def describe(self) -> dict[str, Any]:
        mix = list(zip(self.sets, self.chances.round(9).tolist(), strict=True))
        named = [
            {"name": data.name, "chance": chance, "skipped": data.skipped}
            | {"samples": data.names_id, "files": names_and_sizes(data.photos)}
            | ({"white_level": data.folder.white_level} if data.folder.white_level else {})
            for data, chance in mix
        ]
        return self.options.describe(self.kind) | {
            "classes": self.classes.to_json(),
            "data": named,
            **({"smoke": True} if self.sets[0].folder.options.limit else {}),
            "content": fingerprint(f"{data.identity.content} {chance}" for data, chance in mix),
        }

    def samples(self) -> SampleIds:
        return all_ids(data.identity for data in self.sets)

    def build(self, training: Training) -> TrainingModule:
        return _SupervisedModule(self, training)


class _SupervisedModule(TrainingModule):
    def __init__(self, job: SupervisedJob, training: Training) -> None:
        self.job, self.training, self.task = job, training, job.task
        classes, pretrained = len(job.classes.names), job.options.pretrained
        self.model = self.task.build(job.model, classes, training, pretrained)
        self.size, self.smallest_batch = len(job.sets[0]), self.task.smallest_batch
        self._kept: dict[tuple[int, int], tuple[Image.Image, Any]] = {}
        self._room = _KEPT_BYTES

    def _read(self, which: int, index: int) -> tuple[Image.Image, Any]:
        """Kept for the next epoch where there is room, unless other processes do the decoding."""
        if (example := self._kept.get((which, index))) is None:
            pixels, target = self.job.sets[which].read(index, self.job.classes)
            example = Image.fromarray(pixels), target
            self._room -= pixels.nbytes * 4 // 3 + np.asarray(target).nbytes
            if self._room > 0 and torch.utils.data.get_worker_info() is None:
                self._kept[which, index] = example
        return example

    def example(self, index: int, rng: np.random.Generator) -> Example:
        which = int(rng.choice(len(self.job.sets), p=self.job.chances))
        if (count := len(self.job.sets[which])) != self.size:
            index = int(rng.integers(count))
        image, target = self._read(which, index)
        pixels, target = self.task.augment(image, target, self.training, rng)
        if jitter := self.training.colour_jitter:
            pixels = _jittered(pixels, rng.uniform(1 - jitter, 1 + jitter, 3))
        if texturize := self.job.options.texturizer:
            seeds = [int(rng.integers(2**62))]
            [planes] = texturize.on_planes(to_planes([pixels], 255), seeds, Context())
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
