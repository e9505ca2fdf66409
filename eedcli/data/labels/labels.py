"""What classes, masks and boxes have in common, so that commands read all three alike."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from eedcli.data.discovery.claims import Claim
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.splits import Splits, find_splits
from eedcli.data.images.decode import decode
from eedcli.data.images.orientation import UPRIGHT, Size, upright, upright_size
from eedcli.data.labels.class_files import is_class_file
from eedcli.data.labels.classes import ClassSet
from eedcli.data.tree import File
from eedcli.errors import BadFile, EedError, UsageError, cause_of


@contextmanager
def declared_by(dataset: Dataset) -> Iterator[None]:
    """A fault in a file that speaks for the whole dataset is no fault of one sample."""
    try:
        yield
    except BadFile as error:
        raise UsageError(f"{dataset.tree.root}/{error}.") from None


class Labels(ABC):
    """One kind of target in one dataset. Two candidates for it raise UsageError."""

    noun: ClassVar[str]
    files: dict[str, tuple[File, ...]]
    """What each labelled photograph's target is read from, by the photograph's key."""
    unlabelled: set[str]
    """Photographs that are not meant to have such a label, such as overlays."""
    declared_splits: Sequence[Claim] = ()

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.files, self.unlabelled = dataset, {}, set()

    def __bool__(self) -> bool:
        return bool(self.files)

    @cached_property
    def photos(self) -> list[File]:
        """Those that have a label, or should."""
        dataset, skipped = self.dataset, set(self.unlabelled)
        for g in dataset.groups if dataset.places and not dataset.description.photographs else ():
            if g not in dataset.places:  # such as a figure beside the dataset's folders
                skipped.update(file.key for file in g.files)
        return [p for p in dataset.samples if p.key in self.files or p.key not in skipped]

    @cached_property
    def splits(self) -> Splits:
        dataset = self.dataset
        with declared_by(dataset):
            return find_splits(dataset, self.photos, self.noun, self.declared_splits, self.shared)

    def shared(self, photo: File) -> object:
        """What it has in common with another photograph of the same sample, if there can be one."""
        return None

    @cached_property
    def counts(self) -> Counter[str]:
        """Labelled photographs by split."""
        return Counter(self.splits.of[key] for key in self.files)

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The dataset's own classes, in order."""

    @property
    def sources(self) -> list[File]:
        return list({file.key: file for files in self.files.values() for file in files}.values())

    @property
    def consulted(self) -> list[File]:
        """The sources, and the files that gave splits and names."""
        named = [file for file in self.dataset.others if is_class_file(file.key)]
        return [*self.sources, *self.splits.sources, *named]

    @abstractmethod
    def names_in(self, photo: File) -> Sequence[str]:
        """A class for each of its objects, or for each class in its mask."""

    def facts(self, photos: Sequence[File]) -> Iterable[str]:
        """For each photograph, text that changes with its target and with nothing else."""
        return (self.names_in(photo)[0] for photo in photos)

    def turn(self, photo: File) -> int:
        """The orientation that brings its stored pixels to where its labels were drawn.
        Raises BadFile if they do not fit."""
        return UPRIGHT

    def require_readable(self, photo: File) -> None:
        """Raises BadFile if a file of its label is damaged, which `turn` may not have seen."""
        self.turn(photo)

    @abstractmethod
    def target(self, photo: File, classes: ClassSet, size: Size) -> Any:
        """For the photograph of this size, after it has been turned."""

    @abstractmethod
    def draw(self, image: Image, target: Any, names: Sequence[str], zoom: float) -> Image:
        """The target over the photograph, which has been scaled by `zoom`."""

    def example(
        self, photo: File, classes: ClassSet, white_level: int | None = None
    ) -> tuple[NDArray[np.uint8], Any]:
        """H x W x 3 as the label was drawn on it, and the target. Errors name the file."""
        try:
            pixels = decode(photo.read(), white_level).rgb
            pixels = np.ascontiguousarray(upright(pixels, self.turn(photo)))
            return pixels, self.target(photo, classes, (pixels.shape[0], pixels.shape[1]))
        except (BadFile, OSError) as error:
            raise EedError(f"{photo.path}: {cause_of(error)}") from None


def turn_for(label: Size | None, stored: Size, orientation: int, what: str, slack: int = 0) -> int:
    """Labels are drawn on the upright picture, unless their size shows that the tag was ignored."""
    for size, turn in ((upright_size(stored, orientation), orientation), (stored, UPRIGHT)):
        if label is None or max(abs(label[0] - size[0]), abs(label[1] - size[1])) <= slack:
            return turn
    assert label is not None
    size = upright_size(stored, orientation)
    raise BadFile(f"{what} {label[1]}x{label[0]}, but its photograph is {size[1]}x{size[0]}")
