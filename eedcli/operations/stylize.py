import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.decode import read_rgb
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File
from eedcli.errors import EedError, UsageError
from eedcli.files import digest
from eedcli.operations.planes import pictures_from, planes_of
from eedcli.operations.stylizer import Stylizer, list_styles
from eedcli.run.operation import Context, Division, Loaded, Operation, Output, Sample, seed_for
from eedcli.run.options import Options
from eedcli.settings import Stylizing

_STYLES_READ_AHEAD = 300
"""A larger collection is known by its names, and a bad file in it fails the images it falls to."""


class Stylize(Operation):
    command = "stylize"

    def __init__(
        self,
        settings: Stylizing,
        styles: Path | None,
        weights: Path | None = None,
        encoder: str | None = None,
    ) -> None:
        if settings.cue_conflict == (styles is not None):
            raise UsageError("Give either --styles DIR or --cue-conflict.")
        self.settings, self.needs_dataset = settings, settings.cue_conflict
        self.styles = list_styles(styles) if styles else []
        self._collection = self._check_styles()
        self._classes: dict[str, str] = {}
        self._stylizer = Stylizer(weights, encoder, settings.alpha)
        # Workers and tiles are the parallelism, so that sums do not depend on the number of cores.
        torch.set_num_threads(1)

    def _check_styles(self) -> str:
        facts = [file.key for file in self.styles]
        for file in self.styles if len(self.styles) <= _STYLES_READ_AHEAD else ():
            try:
                read_rgb(file)
            except EedError as error:
                raise UsageError(f"The style {error}. Remove or replace it.") from None
            facts.append(file.digest())
        return digest(os.fsencode("\0".join(facts)))

    def variants(self) -> dict[str, dict[str, Any]]:
        return {
            "": self.settings.model_dump() | self._stylizer.hashes | {"styles": self._collection}
        }

    def divide(self, dataset: Dataset, options: Options) -> Division:
        if not self.settings.cue_conflict:
            return super().divide(dataset, options)
        labels = Targets(dataset).categories
        self._classes, splits = labels.of, labels.splits.of
        by_split: dict[str, dict[str, list[File]]] = defaultdict(lambda: defaultdict(list))
        for photo in (photo for photo in labels.photos if labels.of.get(photo.key)):
            by_split[splits[photo.key]][labels.of[photo.key]].append(photo)
        samples, lone = [], {}
        for photo in dataset.photos:
            # From its own split, so that no held-out image shows through in a training one.
            own = labels.of.get(photo.key)
            classes = by_split[splits[photo.key]] if own else {}
            if not (others := [found for name, found in classes.items() if name != own]):
                lone[photo.key] = "no other class in its split"
                continue
            rng = np.random.default_rng(seed_for(options.seed, photo.key))
            pool = others[rng.integers(len(others))]
            samples.append(Sample(photo, (pool[rng.integers(len(pool))],)))
        if not samples:
            raise UsageError("--cue-conflict needs a folder per class, and two or more classes.")
        return Division(samples, dataset.others, lone)

    def _style_for(self, item: Loaded) -> File:
        if self.settings.cue_conflict:
            return item.sample.companions[0]
        return self.styles[item.seed % len(self.styles)]

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        styles = [self._style_for(item) for item in batch]
        planes = planes_of(batch, context)
        seeds = [item.seed for item in batch]
        planes = self._stylizer(planes, styles, seeds, context.threads, context.progress)
        for (item, picture), style in zip(pictures_from(planes, batch), styles, strict=True):
            notes: dict[str, str | None] = {"style": style.key}
            if self.settings.cue_conflict:
                notes["shape"] = self._classes[item.sample.photo.key]
                notes["texture"] = self._classes[style.key]
            yield Output(item, picture, notes=notes)
