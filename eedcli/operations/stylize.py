from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.decode import read_rgb
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File
from eedcli.errors import EedError, UsageError
from eedcli.files import fingerprint
from eedcli.methods.scale import Planes
from eedcli.pipeline.operation import Context, Division, Loaded, Sample, Transform, seed_for
from eedcli.pipeline.options import Options
from eedcli.settings import Flag, Number, Settings, Weights
from eedcli.weights import VGG16

_STYLES_READ_AHEAD = 300
"""A larger collection is known by its names, and a bad file in it fails the images it falls to."""


class Stylizing(Settings):
    command = "stylize"
    default_preset = "stylize"

    styles: Annotated[
        Path | None, Field(exclude=True), Flag("A folder of style images, or one.", is_path=True)
    ] = None
    alpha: Annotated[Number, Field(ge=0, le=1), Flag("From 0, no style, to 1.  [default: 1]", "A")]
    cue_conflict: Annotated[
        bool, Flag("Take each style from an image of another class of SRC.", has_opposite=False)
    ] = False
    weights: Weights = None
    encoder: Annotated[
        str | None,
        Field(exclude=True),
        Flag(f"VGG16, from the hub or a file.  [default: {VGG16}]", "NAME|FILE", is_path=True),
    ] = None


class Stylize(Transform):
    """--weights also takes a folder with vgg_normalised.pth and decoder.pth of pytorch-AdaIN."""

    settings_type = Stylizing

    def __init__(self, settings: Stylizing) -> None:
        from eedcli.operations.stylizer import (  # Help need not wait for torch.
            Stylizer,
            list_styles,
        )

        if settings.cue_conflict == (settings.styles is not None):
            raise UsageError("Give either --styles DIR or, to `eed stylize`, --cue-conflict.")
        super().__init__(settings)
        self.needs_dataset = settings.cue_conflict
        self.styles = list_styles(settings.styles) if settings.styles else []
        self._conflicts: dict[int, File] = {}
        """Each photograph's style, by its seed."""
        self._stylizer = Stylizer(settings.weights, settings.encoder, settings.alpha)

    @cached_property
    def _collection(self) -> str:
        facts = [file.key for file in self.styles]
        for file in self.styles if len(self.styles) <= _STYLES_READ_AHEAD else ():
            try:
                read_rgb(file)
            except EedError as error:
                raise UsageError(f"The style {error}. Remove or replace it.") from None
            facts.append(file.digest())
        return fingerprint(facts)

    def variants(self) -> dict[str, dict[str, Any]]:
        own = self._stylizer.hashes | {"styles": self._collection}
        return {"": self.settings.model_dump() | own}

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
            rng = np.random.default_rng(seed := seed_for(options.seed, photo.key))
            pool = others[rng.integers(len(others))]
            self._conflicts[seed] = pool[rng.integers(len(pool))]
            samples.append(Sample(photo, (self._conflicts[seed],)))
        if not samples:
            raise UsageError("--cue-conflict needs a folder per class, and two or more classes.")
        return Division(samples, dataset.others, lone)

    def _style_for(self, seed: int) -> File:
        return self._conflicts.get(seed) or self.styles[seed % len(self.styles)]

    def on_planes(self, planes: Planes, seeds: Sequence[int], context: Context) -> Iterator[Planes]:
        styles = list(map(self._style_for, seeds))
        yield self._stylizer(planes, styles, seeds, context.threads, context.progress)

    def notes(self, loaded: Loaded) -> dict[str, str]:
        own, style = loaded.sample.photo.key, self._style_for(loaded.seed).key
        if not self.settings.cue_conflict:
            return {"style": style}
        return {"style": style, "shape": self._classes[own], "texture": self._classes[style]}
