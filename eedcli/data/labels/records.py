"""Each photograph with its label files and its split. No pixels are read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from eedcli.data.dataset import IMAGE_SUFFIXES, Dataset, part_of
from eedcli.data.indexes import is_index
from eedcli.data.layouts import UNKNOWN, Layout, lineage
from eedcli.data.names import identity, split_named
from eedcli.data.tree import File, split_key

NO_SPLIT = "all"


@dataclass(slots=True)
class Record:
    photo: File
    layout: Layout
    root: str
    """Of its dataset, within the tree."""
    split: str = NO_SPLIT
    folder_class: str | None = None
    """Its class, if the tree is an ImageFolder."""
    files: list[File] = field(default_factory=list)
    """Those named after it, the closest match first."""

    def find(self, pattern: str | None) -> File | None:
        if pattern is None:
            return None
        found = [file for file in self.files if re.search(pattern, file.key[len(self.root) :])]
        return min(found, key=lambda file: "gtCoarse" in file.key, default=None)

    @property
    def mask(self) -> File | None:
        found = self.find(self.layout.masks)
        return found if found and split_key(found.key)[2] in IMAGE_SUFFIXES else None

    @property
    def takes_labels(self) -> bool:
        """Not so a stereo pair's second image."""
        top = self.photo.key[len(self.root) :].lstrip("/").partition("/")[0]
        inside = not re.fullmatch(self.layout.photos, top)  # SRC is that folder itself
        return inside or bool(re.fullmatch(self.layout.labelled or self.layout.photos, top))


def list_records(dataset: Dataset) -> list[Record]:
    @cache
    def place(folder: str) -> tuple[Layout, str, str]:
        """The layout, the dataset's root, and the folders below its own that tell files apart."""
        if found := part_of(folder, dataset.parts):
            top, part = found
            return part.layout, part.root, identity(folder[len(top) :])
        root = next((above for above in lineage(folder) if above in roots), "")
        return UNKNOWN, root, identity(folder[len(root) :])

    roots = {part.root for part in dataset.parts.values()}
    records = [Record(photo, *place(split_key(photo.key)[0])[:2]) for photo in dataset.photos]
    if dataset.others:
        _pair(dataset.others, [record for record in records if record.takes_labels], place)
    _assign_splits(records, dataset)
    return records


def _pair(
    files: list[File], records: list[Record], place: Callable[[str], tuple[Layout, str, str]]
) -> None:
    def keys(file: File) -> Iterator[tuple[object, ...]]:
        folder, stem, _ = split_key(file.key)
        _, root, below = place(folder)
        top = folder[len(root) :].lstrip("/").partition("/")[0]
        split = split_named(top) or split_named(top.removesuffix("annot"))
        shared = identity(stem)
        yield from ((root, split, below, stem), (root, split, below, shared, None))
        yield from ((root, stem), (root, shared, None))

    photos: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for record in records:
        for key in keys(record.photo):
            photos[key].append(record)
    matches = []
    for file in files:
        for rank, key in enumerate(keys(file)):
            # Across folders, a name has to be unique to mean anything.
            if (found := photos.get(key)) and (rank < 2 or len(found) == 1):
                matches.append((rank, file, found))
                break
    for _, file, found in sorted(matches, key=lambda match: match[0]):
        for record in found:
            record.files.append(file)


def _assign_splits(records: list[Record], dataset: Dataset) -> None:
    @cache
    def from_folders(folder: str) -> tuple[str | None, str | None]:
        names = folder.split("/") if folder else []
        for depth, name in enumerate(names):
            # At the bottom, `train` is more likely the vehicle, unless a dataset's layout says so.
            is_class = depth == len(names) - 1 and len(siblings[tuple(names[:depth])]) > 1
            if (split := split_named(name)) and not (is_class and not dataset.parts):
                return split, names[depth + 1] if depth + 1 < len(names) else None
        return None, names[min(wrappers, len(names) - 1)] if names else None

    siblings: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
    folders = {split_key(record.photo.key)[0] for record in records}
    shared = posixpath.commonpath(list(folders))
    wrappers = len(shared.split("/")) if shared else 0
    for folder in folders:
        *parents, name = folder.split("/")
        siblings[tuple(parents)].add(None if split_named(name) else name)
    for record in records:
        split, record.folder_class = from_folders(split_key(record.photo.key)[0])
        record.split = split or NO_SPLIT
    if unsplit := [record for record in records if record.split == NO_SPLIT]:
        listed = _listed_splits(dataset.others, {split_key(r.photo.key)[1] for r in unsplit})
        for record in unsplit:
            lists = listed["Segmentation" if record.mask else "Main"] or listed[""]
            record.split = lists.get(split_key(record.photo.key)[1], NO_SPLIT)


def _listed_splits(files: list[File], stems: set[str]) -> dict[str, dict[str, str]]:
    """Splits by stem, from lists such as `train.txt`. VOC has a set of lists per task."""
    listed: dict[str, dict[str, str]] = defaultdict(dict)
    for file in filter(lambda file: is_index(file.key), files):
        folder, name, _ = split_key(file.key)
        above, _, task = folder.rpartition("/")
        if (split := split_named(name)) and name not in stems:
            for line in file.read().decode("utf-8-sig", "surrogateescape").splitlines():
                paths = (line, *re.split(r"[,;\t]", line), *line.split())
                names = (path.strip(' "').replace("\\", "/").rpartition("/")[2] for path in paths)
                forms = (form for name in names for form in (name, name.rpartition(".")[0]))
                if stem := next((form for form in forms if form in stems), None):
                    listed[task if above.endswith("ImageSets") else ""][stem] = split
    return listed
