"""One split of a labelled dataset, checked so that no plausible number comes from bad data."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eedcli.data.dataset import Selection, open_dataset
from eedcli.data.decode import read_rgb, stored_size
from eedcli.data.labels.boxes import ANY_CLASS
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.records import NO_SPLIT, Record
from eedcli.data.labels.targets import Targets
from eedcli.data.layouts import CARLA_VERSIONS, UNKNOWN, checked
from eedcli.data.tree import split_key
from eedcli.errors import BadFile, EedError, UsageError, cause_of, some
from eedcli.files import digest
from eedcli.run.journal import Journal
from eedcli.run.manifest import Manifest, read_manifest
from eedcli.run.verify import unfinished

FOR_TRAINING = ("train", NO_SPLIT)
FOR_EVALUATION = ("val", "test", NO_SPLIT, "train")
_GEIRHOS_NAME = re.compile(r"([a-z]+)\d+-([a-z]+)\d+")


@dataclass(frozen=True)
class Reading:
    """The user's say in how datasets are read."""

    layout: str | None = None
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
        self.duplicate, self.manifest = _enclosing_duplicate(self.path)
        selection = Selection()
        if self.manifest and self.duplicate == self.path and self.command != "crop-classes":
            selection = self.manifest.selection
        layout = checked(reading.layout) or selection.layout
        # A CARLA version says how to read CARLA, and leaves other datasets beside it alone.
        forced = None if layout in CARLA_VERSIONS else layout
        if self.command == "crop-classes":
            forced = "imagefolder"
        dataset = open_dataset(str(self.path), Selection(forced, selection.images, selection.keep))
        if unreadable := dataset.tree.unreadable:
            raise EedError(f"{path}: {some([f'{k}: {why}' for k, why in unreadable.items()])}")
        self.targets = Targets(dataset, layout)

    @property
    def command(self) -> str | None:
        """What made it, or None for an original."""
        return self.manifest.settings["command"] if self.manifest else None

    @property
    def likely_kind(self) -> str:
        if self.targets.has_masks:
            return "segment"
        return "detect" if self.targets.has_boxes else "classify"


def _enclosing_duplicate(path: Path) -> tuple[Path | None, Manifest | None]:
    for folder in (path, *path.parents):
        if manifest := read_manifest(folder):
            if manifest.variants:
                raise UsageError(f"{path} holds several duplicates. Name {folder}/<steps>.")
            if missing := unfinished(folder):
                raise EedError(
                    f"{folder} is an incomplete duplicate: it lacks {some(missing, 3)}. "
                    "Run the command that made it again."
                )
            return folder, manifest
    return None, None


class Labelled:
    def __init__(self, source: Source, kind: str, preferred: tuple[str, ...]) -> None:
        self.source, self.kind, self.targets = source, kind, source.targets
        self.name = source.name
        labelled = Counter(r.split for r in self.targets.records if self._has_label(r))
        if not labelled:
            needs = {"classify": "a folder per class", "segment": "masks", "detect": "boxes"}[kind]
            raise UsageError(f"{source.path} ({self.targets.layout.name}) has no {needs} to read.")
        wanted = (source.reading.split,) if source.reading.split else preferred
        self.split = next((split for split in wanted if split in labelled), "")
        if not self.split:
            raise UsageError(
                f"{source.path} has labels for {some(labelled)}, not for {wanted[0]}. Give --split."
            )
        records = [record for record in self.targets.records if record.split == self.split]
        if kind == "segment" and self.targets.layout.name == "voc":  # Most of VOC has no masks.
            records = [record for record in records if record.mask]
        faults = {r.photo.key: fault for r in records if (fault := self._fault(r))}
        self.records = [record for record in records if record.photo.key not in faults]
        self.skipped = len(faults)
        if faults and not (source.reading.skip_bad and self.records):
            listed = some([f"{key} ({fault})" for key, fault in faults.items()], 3)
            raise EedError(
                f"{source.path}: {listed}. Mend that, or leave them out with --skip-bad."
            )

    def __len__(self) -> int:
        return len(self.records)

    def _has_label(self, record: Record) -> bool:
        if self.kind == "classify":
            plain = record.layout is UNKNOWN and not self.targets.has_masks
            return plain and record.folder_class is not None
        return bool(record.mask if self.kind == "segment" else self.targets.box_files(record))

    def _fault(self, record: Record) -> str | None:
        if not self._has_label(record) and self.targets.layout.name != "yolo":
            return "it has no label"
        try:
            if self.kind == "detect":
                self.targets.boxes(record, (1, 1))
            elif self.kind == "segment" and record.mask:
                sizes = stored_size(record.mask), stored_size(record.photo)
                if sizes[0] != sizes[1]:
                    return "its mask is {0[1]}x{0[0]}, not {1[1]}x{1[0]}".format(*sizes)
        except (BadFile, OSError) as error:
            return cause_of(error)
        return None

    @cached_property
    def samples_id(self) -> str:
        """The same for an original and its duplicates."""
        names = sorted(record.photo.key.rpartition(".")[0] for record in self.records)
        return digest(os.fsencode("\0".join(names)))[:16]

    @cached_property
    def own_classes(self) -> list[str]:
        if self.kind == "classify":
            return sorted({r.folder_class for r in self.targets.records if r.folder_class})
        with self._named(None):
            return (
                self.targets.box_names() if self.kind == "detect" else list(self.targets.table.own)
            )

    def keep_only(self, classes: ClassSet) -> None:
        """Photographs of other classes have no right answer."""
        if self.kind == "classify":
            textures = self.textures or {}

            def counts(record: Record) -> bool:
                names = record.folder_class, textures.get(record.photo.key, record.folder_class)
                return all(classes.index(str(name)) is not None for name in names)

            self.records = list(filter(counts, self.records))
        if not self.records or all(classes.index(name) is None for name in self.own_classes):
            raise UsageError(
                f"{self.source.path} has the classes {some(self.own_classes)}, and none of "
                f"{some(classes.names)}."
            )

    @cached_property
    def textures(self) -> dict[str, str] | None:
        """For a set of cue conflicts, the class of each photograph's texture."""
        source = self.source
        if self.kind != "classify":
            return None
        if source.duplicate and source.manifest and source.manifest.settings.get("cue_conflict"):
            entries, start = (
                Journal(source.duplicate).entries.values(),
                source.path.relative_to(source.duplicate),
            )
            made = {out.key: e.notes["texture"] for e in entries if e.notes for out in e.outputs}
            return {r.photo.key: made[(start / r.photo.key).as_posix()] for r in self.records}
        found = {}
        for record in self.records:
            match = _GEIRHOS_NAME.fullmatch(split_key(record.photo.key)[1])
            if not match or match[1] != record.folder_class:
                return None
            found[record.photo.key] = match[2]
        return found

    @contextmanager
    def _named(self, record: Record | None) -> Iterator[None]:
        try:
            yield
        except BadFile as error:
            raise EedError(
                f"{record.photo.path if record else self.source.path}: {error}"
            ) from None

    def read(self, index: int, classes: ClassSet) -> tuple[NDArray[np.uint8], Any]:
        """A photograph with its class index, its map of indices, or its boxes as rows of
        x0, y0, x1, y1, class, crowd, area."""
        record = self.records[index]
        image = read_rgb(record.photo)
        size = image.shape[0], image.shape[1]
        with self._named(record):
            if self.kind == "classify":
                return image, classes.index(str(record.folder_class))
            if self.kind == "segment":
                return image, self.targets.mask(record, classes, size)
            rows = []
            for box in self.targets.boxes(record, size):
                area = (box.x1 - box.x0) * (box.y1 - box.y0) if box.area is None else box.area
                found = (
                    range(len(classes.names))
                    if box.name == ANY_CLASS
                    else [classes.index(box.name)]
                )
                rows += [(*box[1:5], i, box.crowd, area) for i in found if i is not None]
            return image, np.array(rows, np.float64).reshape(-1, 7)
