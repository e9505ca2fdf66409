"""One split of a labelled dataset, checked so that no plausible number comes from bad data."""

import os
import re
from collections.abc import Sequence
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
from eedcli.files import digest
from eedcli.run.journal import TRANSFORMED, Journal
from eedcli.run.opening import open_data, require_complete

FOR_TRAINING = ("train", NO_SPLIT)
FOR_EVALUATION = ("val", "test", NO_SPLIT, "train")
_GEIRHOS_NAME = re.compile(r"([a-z]+)\d+-([a-z]+)\d+")


@dataclass(frozen=True)
class Reading:
    """The user's say in how datasets are read."""

    selection: Selection = field(default_factory=Selection)
    white_level: int | None = None
    split: str | None = None
    skip_bad: bool = False


class Source:
    """A dataset or a duplicate, or a folder within one."""

    def __init__(self, path: Path, reading: Reading, name: str | None = None) -> None:
        self.path, self.reading = Path(os.path.realpath(path)), reading
        given = Path(os.path.abspath(path))
        self.name = name or "/".join(given.parts[-2 if given.name.isdecimal() else -1 :])
        if not self.path.is_dir():
            raise UsageError(f"{path} is no folder.")
        opened = open_data(
            path, reading.selection, reading.white_level, with_failed=reading.skip_bad
        )
        self.duplicate, self.manifest = opened.duplicate, opened.manifest
        self.white_level, self.failed = opened.white_level, opened.failed
        if self.duplicate:
            require_complete(self.duplicate, skip_failed=reading.skip_bad)
        self.dataset = opened.dataset.refuse_doubt()
        if unreadable := self.dataset.tree.unreadable:
            raise EedError(f"{path}: {some([f'{k}: {why}' for k, why in unreadable.items()])}")
        self.targets = Targets(self.dataset)

    @property
    def command(self) -> str | None:
        """What made it, or None for an original."""
        return self.manifest.settings["command"] if self.manifest else None

    @property
    def likely_kind(self) -> str:
        if self.targets.masks:
            return "segment"
        return "detect" if not self.targets.categories and self.targets.boxes else "classify"


class Labelled:
    def __init__(self, source: Source, kind: str, preferred: Sequence[str]) -> None:
        self.source, self.kind, self.name = source, kind, source.name
        noun = {"classify": "categories", "segment": "masks", "detect": "boxes"}[kind]
        self.labels: Labels = getattr(source.targets, noun)
        if not self.labels:
            raise UsageError(
                f"{source.path} ({source.dataset.layout_name}) has no {self.labels.noun} that eed "
                "can read. `eed inspect` shows what it has."
            )
        self.split = self._choose((source.reading.split,) if source.reading.split else preferred)
        photos = [p for p in self.labels.photos if self.labels.splits.of[p.key] == self.split]
        with ThreadPoolExecutor(allowed_cores()) as pool:
            found = (pool.map if source.reading.skip_bad else map)(self._fault, photos)
            faults = {photo.key: why for photo, why in zip(photos, found, strict=True) if why}
        self.photos = [photo for photo in photos if photo.key not in faults]
        self.skipped = len(faults)
        if faults and not (source.reading.skip_bad and self.photos):
            listed = some([f"{key} ({fault})" for key, fault in faults.items()], 3)
            raise EedError(
                f"{source.path}: {listed}. Mend that, or leave them out with --skip-bad."
            )

    def __len__(self) -> int:
        return len(self.photos)

    def _choose(self, wanted: Sequence[str]) -> str:
        """A test set often has no labels. Any other that is there must not be passed over."""
        labelled, splits, dataset = self.labels.counts, self.labels.splits, self.source.dataset
        there = {*splits.of.values(), *splits.absent} - {"test", NO_SPLIT}
        for split in wanted:
            packed = [key for key in dataset.archives if split_within(key)[0] == split]
            dataset.refuse_archives(packed if split != "test" or split in labelled else ())
            if split in labelled:
                return split
            if split in there:
                break
        raise UsageError(
            f"{self.source.path} has {self.labels.noun} for {some(labelled)}, but none that "
            f"eed can read for {wanted[0]}. See `eed inspect`, or give --split."
        )

    def _fault(self, photo: File) -> str | None:
        try:
            if photo.key in self.source.failed:
                return self.source.failed[photo.key]
            self.labels.turn(photo)
            if self.source.reading.skip_bad:
                decode(photo.read(), self.source.white_level)
                self.labels.require_readable(photo)
        except (BadFile, OSError) as error:
            return cause_of(error)
        return None

    @cached_property
    def samples_id(self) -> str:
        """The same for an original and its duplicates."""
        names = sorted(photo.key.rpartition(".")[0] for photo in self.photos)
        return digest(os.fsencode("\0".join(names)))[:16]

    @property
    def own_classes(self) -> list[str]:
        return self.labels.names

    def class_of(self, photo: File) -> str:
        return self.labels.names_in(photo)[0]

    def keep_only(self, classes: ClassSet) -> None:
        """Photographs of other classes have no right answer."""
        if self.kind == "classify":
            textures = self.textures or {}

            def counts(photo: File) -> bool:
                names = self.class_of(photo), textures.get(photo.key, self.class_of(photo))
                return all(classes.index(name) is not None for name in names)

            self.photos = list(filter(counts, self.photos))
        if not self.photos or all(classes.index(name) is None for name in self.own_classes):
            raise UsageError(
                f"{self.source.path} has the classes {some(self.own_classes)}, and none of "
                f"{some(classes.names)}."
            )

    def require_something_to_learn(self, classes: ClassSet) -> None:
        for photo in self.photos:
            try:
                if any(classes.index(name) is not None for name in self.labels.names_in(photo)):
                    return
            except BadFile as error:
                raise EedError(f"{photo.path}: {error}") from None
        raise UsageError(
            f"{self.source.path}: nothing in {self.split} is labelled as {some(classes.names)}. "
            "Are these a test set's dummy labels?"
        )

    @cached_property
    def textures(self) -> dict[str, str] | None:
        """For a set of cue conflicts, the class of each photograph's texture."""
        source = self.source
        if self.kind != "classify":
            return None
        if source.duplicate and source.manifest and source.manifest.settings.get("cue_conflict"):
            entries = (
                e for e in Journal(source.duplicate).entries.values() if e.role == TRANSFORMED
            )
            start = source.path.relative_to(source.duplicate)
            made = {out.key: e.notes["texture"] for e in entries if e.notes for out in e.outputs}
            return {photo.key: made[(start / photo.key).as_posix()] for photo in self.photos}
        found = {}
        for photo in self.photos:
            match = _GEIRHOS_NAME.fullmatch(split_key(photo.key)[1])
            if not match or match[1] != self.class_of(photo):
                return None
            found[photo.key] = match[2]
        return found

    def read(self, index: int, classes: ClassSet) -> tuple[NDArray[np.uint8], Any]:
        return self.labels.example(self.photos[index], classes, self.source.white_level)
