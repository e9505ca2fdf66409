"""A dataset's boxes, from whichever format it has."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from eedcli.data.discovery.claims import Claim
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.groups import patterns_of
from eedcli.data.discovery.layouts import anywhere
from eedcli.data.discovery.patterns import matching
from eedcli.data.discovery.splits import split_folders
from eedcli.data.images.decode import read_header
from eedcli.data.images.orientation import Size, upright_size
from eedcli.data.labels import drawing
from eedcli.data.labels.classes import ClassSet, in_order
from eedcli.data.labels.formats import FORMATS
from eedcli.data.labels.formats.annotation import ANY_CLASS, Annotation, Box, Objects
from eedcli.data.labels.labels import Labels, turn_for
from eedcli.data.tree import File, collect, split_key
from eedcli.errors import BadFile, UsageError, some

_COMPARED = 50
_WHOLE = ("coco", "csv")
"""The formats with one file for many photographs."""
_SLACK = 2
"""Pixels. Tools round, and count from 0 or from 1."""


class Boxes(Labels):
    noun = "boxes"

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        found = dict(_candidates(dataset))
        self._annotations: dict[str, Annotation] = {}
        self.formats: list[str] = []
        listed: dict[tuple[str, str], set[str]] = defaultdict(set)
        compared: Counter[str] = Counter()
        for name in sorted(found, key=lambda name: -len(found[name])):
            for annotation in found[name]:
                photo = self._photo_of(annotation) if annotation.photos else None
                if annotation.split:
                    keys = listed[annotation.split, annotation.files[0].key]
                    keys.update([photo.key] if photo else ())
                if photo is None:
                    continue
                first = self._annotations.setdefault(photo.key, annotation)
                if first is annotation and name not in self.formats:
                    self.formats.append(name)
                source = f"{name} {annotation.files[0].key if name in _WHOLE else ''}"
                if first is not annotation and compared[source] < _COMPARED:
                    compared[source] += 1
                    self._require_agreement(photo, first, annotation)
        self.files = {key: annotation.files for key, annotation in self._annotations.items()}
        self.declared_splits = [Claim(*source, keys) for source, keys in listed.items()]
        self._place_the_rest()

    def _photo_of(self, annotation: Annotation) -> File:
        if len(photos := self.dataset.likeliest(annotation.photos)) > 1:
            doubt = f"{annotation.files[0].key} fits {some([photo.key for photo in photos])}"
            raise self.dataset.undecided(doubt, photographs=patterns_of(photos[:1])[0])
        return photos[0]

    def _require_agreement(self, photo: File, first: Annotation, second: Annotation) -> None:
        try:
            size = upright_size(*read_header(photo))
            ours, theirs = (_in_pixels(own.read(), size) for own in (first, second))
        except (BadFile, OSError):
            return  # It fails by name in its turn, if it is the one that counts.
        if not _same([b for b in ours if not b.crowd], [b for b in theirs if not b.crowd]):
            doubt = f"{first.files[0].key} and {second.files[0].key} give {photo.key} other boxes"
            files = [a.files[0] for a in self._annotations.values()]
            alike = [f for f in files if f.suffix == first.files[0].suffix]
            raise self.dataset.undecided(doubt, boxes=patterns_of(alike))

    def _place_the_rest(self) -> None:
        """For YOLO, no file means no object. Beside annotated folders there may be overlays."""
        dataset = self.dataset
        annotated = {split_key(key)[0] for key in self.files}
        folders = {photo.folder for photo in dataset.samples}
        splits = {f: own[0] for f, own in split_folders(folders, may_be_class=False).items()}
        taken = {(splits[folder], stem) for folder, stem, _ in map(split_key, self.files)}
        in_layout = {file.key for g in dataset.places for file in g.files}
        self._backgrounds = set()
        for photo in (photo for photo in dataset.samples if photo.key not in self.files):
            folder, stem, _ = split_key(photo.key)
            if folder not in annotated and (splits[folder], stem) in taken:
                self.unlabelled.add(photo.key)
            elif self.formats[:1] == ["yolo"] and (folder in annotated or photo.key in in_layout):
                self._backgrounds.add(photo.key)
        self.files |= dict.fromkeys(self._backgrounds, ())

    @cached_property
    def counts(self) -> Counter[str]:
        """A split with no label file at all has lost them."""
        annotated = {self.splits.of[key] for key in self._annotations}
        splits = (self.splits.of[key] for key in self.files)
        return Counter(split for split in splits if split in annotated)

    @cached_property
    def names(self) -> list[str]:
        lists = {id(own.names): own.names for own in self._annotations.values()}
        declared = list(dict.fromkeys(name for names in lists.values() for name in names))
        found: set[str] = set()
        for annotation in (own for own in self._annotations.values() if not own.names):
            with suppress(BadFile):  # It fails by name in its turn.
                found.update(box.name for box in annotation.read().boxes)
        return declared + in_order(found - {ANY_CLASS, *declared})

    def _objects(self, photo: File) -> Objects:
        if photo.key in self._backgrounds:
            return Objects([])
        if photo.key not in self._annotations:
            raise BadFile("it has no label")
        return self._annotations[photo.key].read()

    def names_in(self, photo: File) -> list[str]:
        return [box.name for box in self._objects(photo).boxes if not box.crowd]

    def facts(self, photos: Sequence[File]) -> Iterator[str]:
        """Not of their files, which may hold other splits, and paths."""
        return (json.dumps([list(own.boxes), own.size]) for own in map(self._objects, photos))

    def turn(self, photo: File) -> int:
        size, files = self._objects(photo).size, self.files[photo.key]
        what = f"{files[0].key if files else ''} is for"
        return turn_for(size, *read_header(photo), what, _SLACK)

    def objects(self, photo: File, classes: ClassSet, size: Size) -> list[Box]:
        return _in_pixels(self._objects(photo), size)

    def target(self, photo: File, classes: ClassSet, size: Size) -> NDArray[np.float64]:
        """Rows of x0, y0, x1, y1, class, crowd, area."""
        rows = []
        for box in self.objects(photo, classes, size):
            area = (box.x1 - box.x0) * (box.y1 - box.y0) if box.area is None else box.area
            everything = range(len(classes.names))
            found = everything if box.name == ANY_CLASS else [classes.index(box.name)]
            rows += [(*box[1:5], index, box.crowd, area) for index in found if index is not None]
        return np.array(rows, np.float64).reshape(-1, 7)

    def draw(self, image: Image, target: Any, names: Sequence[str], zoom: float) -> Image:
        return drawing.draw_boxes(image, target[target[:, 5] == 0, :5] * [*[zoom] * 4, 1], names)


def _candidates(dataset: Dataset) -> Iterator[tuple[str, list[Annotation]]]:
    said, layout = dataset.description, dataset.layout
    files = [file for files in dataset.by_suffix.values() for file in files]
    box_format = said.box_format
    if said.boxes and not (files := list(matching(said.boxes, files))):
        raise UsageError(f"The description's boxes, {some(said.boxes)}, match no file.")
    if layout and not (said.boxes or box_format):
        own = list(matching(anywhere(layout.boxes), files))
        if own or not layout.boxes:
            files, box_format = own or files, layout.box_format
    for name in [box_format] if box_format else FORMATS:
        if annotations := list(FORMATS[name](dataset, files, bool(box_format))):
            yield name, annotations


def _in_pixels(objects: Objects, size: Size) -> list[Box]:
    if not objects.in_shares:
        return list(objects.boxes)
    height, width = size
    return [
        Box(box.name, box.x0 * width, box.y0 * height, box.x1 * width, box.y1 * height)
        for box in objects.boxes
    ]


def _same(ours: Sequence[Box], theirs: Sequence[Box]) -> bool:
    by_name = collect((box.name, box[1:5]) for box in theirs)
    return len(ours) == len(theirs) and all(
        box.name in by_name
        and np.abs(np.subtract(by_name[box.name], box[1:5])).max(1).min() <= _SLACK
        for box in ours
    )
