"""The data to train on or to score, checked so that no plausible number comes from bad data."""

import copy
import os
import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eedcli.cluster import allowed_cores
from eedcli.data.discovery.names import NO_SPLIT, split_within
from eedcli.data.discovery.selection import Selection
from eedcli.data.images.decode import decode
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, EedError, UsageError, cause_of, some
from eedcli.files import fingerprint
from eedcli.learning.identity import Identity
from eedcli.operations import operation_named
from eedcli.pipeline.duplicate import Duplicate
from eedcli.pipeline.freshness import require_complete, require_current
from eedcli.pipeline.journal import TRANSFORMED
from eedcli.pipeline.opening import open_data, origins_in
from eedcli.pipeline.operation import BOTH, Operation, Transform

FOR_TRAINING = ("train", NO_SPLIT)
FOR_EVALUATION = ("val", "test", NO_SPLIT, "train")
_GEIRHOS_NAME = re.compile(r"([a-z]+)\d+-([a-z]+)\d+")


@dataclass(frozen=True)
class DataOptions:
    """The user's say in how datasets are read."""

    selection: Selection = field(default_factory=Selection)
    white_level: int | None = None
    split: str | None = None
    skip_bad: bool = False
    limit: int | None = None
    """Of samples."""
    source: Path | None = None
    """Where a duplicate's source is now, if that is known."""


class DataFolder:
    """A dataset or a duplicate, or a folder within one."""

    def __init__(self, path: Path, options: DataOptions, name: str | None = None) -> None:
        self.path, self.options = Path(os.path.realpath(path)), options
        given = Path(os.path.abspath(path))
        self.name = name or "/".join(given.parts[-2 if given.name.isdecimal() else -1 :])
        if not self.path.is_dir():
            raise UsageError(f"{path} is no folder.")
        opened = open_data(
            path, options.selection, options.white_level, with_failed=options.skip_bad
        )
        self.duplicate, self.manifest = opened.duplicate, opened.manifest
        self.white_level, self.failed = opened.white_level, opened.failed
        self.journal = None
        if self.duplicate and self.manifest:
            require_complete(made := Duplicate(self.duplicate), skip_failed=options.skip_bad)
            require_current(made, self.manifest, options.source, skip_failed=options.skip_bad)
            self.journal = made.journal
        self.dataset = opened.dataset.refuse_doubt()
        if unreadable := self.dataset.tree.unreadable:
            raise EedError(f"{path}: {some([f'{k}: {why}' for k, why in unreadable.items()])}")
        self.targets = Targets(self.dataset)
        self._splits: dict[object, DataSplit] = {}

    @property
    def steps(self) -> list[type[Operation]]:
        """The operations that made it from an original."""
        own = self.manifest
        made = [*(parent["settings"] for parent in own.lineage), own.settings] if own else []
        return [operation_named(settings["command"]) for settings in made]

    @property
    def cue(self) -> str | None:
        """Shape or texture, if every step that made it has left that one. An original has both."""
        cues = {step.cue for step in self.steps} - {BOTH}
        return BOTH if not cues else cues.pop() if len(cues) == 1 else None

    @cached_property
    def origins(self) -> dict[str, str]:
        return origins_in(self.journal) if self.journal else {}

    @property
    def made_conflicts(self) -> bool:
        """Whether it holds cue conflicts of our own making."""
        return bool(self.manifest and self.manifest.settings.get("cue_conflict"))

    def split(self, labels: Labels, preferred: tuple[str, ...]) -> "DataSplit":
        if (labels.noun, preferred) not in self._splits:
            self._splits[labels.noun, preferred] = DataSplit(self, labels, preferred)
        return self._splits[labels.noun, preferred]


class DataSplit:
    def __init__(self, folder: DataFolder, labels: Labels, preferred: Sequence[str]) -> None:
        self.folder, self.labels, self.name = folder, labels, folder.name
        if not labels:
            raise UsageError(
                f"{folder.path} ({folder.dataset.layout_name}) has no {labels.noun} that eed can "
                "read. `eed inspect` shows what it has."
            )
        self.split = self._choose((folder.options.split,) if folder.options.split else preferred)
        photos = [photo for photo in labels.photos if labels.splits.of[photo.key] == self.split]
        with ThreadPoolExecutor(allowed_cores()) as pool:
            found = (pool.map if folder.options.skip_bad else map)(self._fault, photos)
            faults = {photo.key: why for photo, why in zip(photos, found, strict=True) if why}
        self.photos = [photo for photo in photos if photo.key not in faults]
        self.skipped = len(faults)
        self._identities: dict[tuple[str, ...], Identity] = {}
        if faults and not (folder.options.skip_bad and self.photos):
            listed = some([f"{key} ({fault})" for key, fault in faults.items()], 3)
            raise EedError(
                f"{folder.path}: {listed}. Mend that, or leave them out with --skip-bad."
            )

    def __len__(self) -> int:
        return len(self.photos)

    def _choose(self, wanted: Sequence[str]) -> str:
        """A test set often has no labels. Any other that is there must not be passed over."""
        labelled, splits, dataset = self.labels.counts, self.labels.splits, self.folder.dataset
        there = {*splits.of.values(), *splits.absent} - {"test", NO_SPLIT}
        for split in wanted:
            packed = [key for key in dataset.archives if split_within(key)[0] == split]
            dataset.refuse_archives(packed if split != "test" or split in labelled else ())
            if split in labelled:
                return split
            if split in there:
                break
        raise UsageError(
            f"{self.folder.path} has {self.labels.noun} for {some(labelled)}, but none that "
            f"eed can read for {wanted[0]}. See `eed inspect`, or give --split."
        )

    def _fault(self, photo: File) -> str | None:
        try:
            if photo.key in self.folder.failed:
                return self.folder.failed[photo.key]
            self.labels.turn(photo)
            if self.folder.options.skip_bad:
                decode(photo.read(), self.folder.white_level)
                self.labels.require_readable(photo)
        except (BadFile, OSError) as error:
            return cause_of(error)
        return None

    @property
    def identity(self) -> Identity:
        keys = tuple(photo.key for photo in self.photos)
        if keys not in self._identities:  # Its parts share them.
            white, origins = self.folder.white_level, self.folder.origins
            self._identities[keys] = Identity.of(self.photos, self.labels, white, origins)
        return self._identities[keys]

    @property
    def names_id(self) -> str:
        """What runs without a record of their samples know them by."""
        return fingerprint(sorted(photo.key.rpartition(".")[0] for photo in self.photos))[:16]

    def only(self, photos: list[File], classes: ClassSet) -> "DataSplit":
        if not photos or all(classes.index(name) is None for name in self.labels.names):
            raise UsageError(
                f"{self.folder.path} has the classes {some(self.labels.names)}, and none of "
                f"{some(classes.names)}."
            )
        part = copy.copy(self)
        part.photos = photos
        return part

    def limited(self) -> "DataSplit":
        """Spread evenly, since the photographs of a class lie together."""
        count, part = min(len(self), self.folder.options.limit or len(self)), copy.copy(self)
        part.photos = [self.photos[place * len(self) // count] for place in range(count)]
        return part

    def require_something_to_learn(self, classes: ClassSet) -> None:
        for photo in self.photos:
            try:
                if any(classes.index(name) is not None for name in self.labels.names_in(photo)):
                    return
            except BadFile as error:
                raise EedError(f"{photo.path}: {error}") from None
        raise UsageError(
            f"{self.folder.path}: nothing in {self.split} is labelled as {some(classes.names)}. "
            "Are these a test set's dummy labels?"
        )

    @cached_property
    def textures(self) -> dict[str, str] | None:
        """For a set of cue conflicts, the class of each photograph's texture."""
        source = self.folder
        if source.journal and source.made_conflicts:
            entries = (e for e in source.journal.entries.values() if e.role == TRANSFORMED)
            start = source.path.relative_to(source.journal.root)
            made = {out.key: e.notes["texture"] for e in entries if e.notes for out in e.outputs}
            return {photo.key: made[(start / photo.key).as_posix()] for photo in self.photos}
        found = {}
        for photo in self.photos:
            match = _GEIRHOS_NAME.fullmatch(split_key(photo.key)[1])
            if not match or match[1] != self.labels.names_in(photo)[0]:
                return None
            found[photo.key] = match[2]
        return found

    def read(self, index: int, classes: ClassSet) -> tuple[NDArray[np.uint8], Any]:
        return self.labels.example(self.photos[index], classes, self.folder.white_level)


def require_same_labels(splits: Collection[DataSplit]) -> None:
    """A duplicate that has lost track of its source may still be scored beside it."""
    originals = [data for data in splits if not data.folder.steps]
    for data in splits:
        if (steps := data.folder.steps) and all(issubclass(own, Transform) for own in steps):
            # One folder of a dataset may name its classes otherwise than the whole.
            alike = (own for own in originals if own.split == data.split)
            found = ((own, data.identity.relabelled(own.identity)) for own in alike)
            counts = [(own, count) for own, count in found if count is not None]
            if counts and all(count for _, count in counts):
                raise EedError(
                    f"{data.folder.path} is outdated: {counts[0][1]:,} of its samples have other "
                    f"labels in {counts[0][0].folder.path}. Make it again from that."
                )


def samples_text(count: int, split: str, skipped: int) -> str:
    return f"{count:,} sample{'s' * (count != 1)} of {split}" + f", {skipped:,} skipped" * (
        skipped > 0
    )
