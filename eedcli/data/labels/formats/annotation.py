"""What every reader yields. Boxes are in pixels from the top left: x0 <= x < x1, y0 <= y < y1."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.orientation import Size
from eedcli.data.tree import File, collect

ANY_CLASS = "DontCare"
_PROBED = 12


class Box(NamedTuple):
    name: str
    x0: float
    y0: float
    x1: float
    y1: float
    crowd: bool = False
    """A region that is neither learned from nor scored."""
    area: float | None = None
    """Of the object itself, where the dataset gives it."""


@dataclass(frozen=True)
class Objects:
    boxes: Sequence[Box]
    size: Size | None = None
    """Of the picture that they were drawn on, where that is recorded."""
    in_shares: bool = False
    """Of the picture's sides, and not in pixels."""


@dataclass(frozen=True, slots=True)
class Annotation:
    photos: Sequence[File]
    """All that its name fits. None, for a file that only declares its split."""
    files: tuple[File, ...]
    """The one with the boxes, then any that names their classes."""
    read: Callable[[], Objects]
    names: Sequence[str] = ()
    """The classes that the dataset declares, in order."""
    split: str | None = None


Find = Callable[[Dataset, Sequence[File], bool], Iterable[Annotation]]
"""Takes the candidate files, and whether the user or a layout has said that they are of this
format. Then a file that is not fails by name."""


def sidecars(
    dataset: Dataset, files: Sequence[File], suffix: str, fits: Callable[[bytes], bool | None]
) -> Iterator[tuple[list[File], File]]:
    """Files that are named after a photograph, in folders where most `fit`. None says nothing."""
    paired = ((dataset.pairing.photos_of(f, loosely=False), f) for f in files if f.suffix == suffix)
    for pairs in collect((f.folder, (photos, f)) for photos, f in paired if photos).values():
        filled = [file for _, file in pairs if file.size]
        probed = filled[:: max(1, len(filled) // _PROBED)]
        votes = [vote for file in probed if (vote := fits(_start_of(file))) is not None]
        if sum(votes) * 2 >= len(votes) and (votes or fits(b"") is None):
            yield from pairs


def _start_of(file: File) -> bytes:
    try:
        with file.open() as stream:
            return stream.read(65_536).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def recorded_size(height: object, width: object) -> Size | None:
    """Tools write 0, or nothing, where they do not know it."""
    try:
        size = round(float(str(height))), round(float(str(width)))
    except (ValueError, OverflowError):
        return None
    return size if min(size) > 0 else None
