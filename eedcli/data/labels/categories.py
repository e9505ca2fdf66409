"""The one class of each photograph: as the user says, else from a table, else from its folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from PIL.Image import Image

from eedcli.data.discovery import listings
from eedcli.data.discovery.claims import split_column
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import NO_SPLIT, PHOTO_WORD, is_prose, split_within
from eedcli.data.discovery.patterns import literal, match, matching
from eedcli.data.discovery.splits import split_folders
from eedcli.data.images.orientation import Size
from eedcli.data.labels import drawing
from eedcli.data.labels.class_files import ClassFiles, described
from eedcli.data.labels.classes import ClassSet, in_order
from eedcli.data.labels.formats import voc
from eedcli.data.labels.labels import Labels
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, UsageError, some

_CLASS_WORD = "label|class|category|breed|species|target|diagnosis|dx"
_CLASS_HEADING = rf"(\w*[ _])?({_CLASS_WORD})(s|es)?([ _]?(name|id|\d+))?"
_POSITION_HEADING = r".*([xy][ _.]?(min|max|[012])|bbox|boxes|encoded|pixels|points).*|[xy]"
_WORDNET_ID = re.compile(r"n\d{8}")
_NO_CLASS = re.compile(r"(?i)/|\d\.\d|\.(png|jpe?g|tiff?|bmp|gif|txt|xml|json|npy|mat)$")
_SEVERAL = ""
"""In place of the class of a photograph that a table gives none, or several."""


@dataclass(frozen=True)
class _Column:
    file: File
    heading: str | None
    classes: dict[str, str]
    """By the photograph's key."""
    names: Sequence[str] = ()
    """Of a table with a column for each class."""


class Categories(Labels):
    noun = "classes"

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        patterns = dataset.description.photographs
        self._declared: list[str] = []
        self.tables: list[File] = []
        if any("{class}" in pattern for pattern in patterns):
            fields = {photo.key: match(patterns, photo.key) or {} for photo in dataset.samples}
            self.of = {key: own["class"] for key, own in fields.items() if "class" in own}
            self.files = dict.fromkeys(self.of, ())
        else:
            self.of = _from_folders(dataset)
            self.files = dict.fromkeys(self.of, ())
            self._take_tables()
            self._take_imagenet()
        self._name_numbers()

    def _take_tables(self) -> None:
        dataset, folders = self.dataset, dict(self.of)
        tabled: dict[str, _Column] = {}
        said = bool(dataset.description.table or dataset.description.columns.get("class"))
        tables = list(filter(None, (_columns(dataset, listing) for listing in _listings(dataset))))
        covered = {key for columns in tables for key in columns[0].classes}
        touched = {split_key(key)[0] for key in covered}
        around = sum(photo.folder in touched for photo in dataset.samples) if covered else 0
        if not said and len(covered) * 2 < around:  # Notes on a few photographs.
            return
        if said and not tables:
            raise UsageError(
                "No table has photographs and classes where the description says. Name the "
                "columns by heading or number, as in columns: {file: 1, class: label}."
            )
        # Numbers that go one to one with class folders stand for those, in other tables too.
        meanings: dict[str, str] = {}
        for columns in () if said else tables:
            for column in columns:
                meanings |= _meanings(column.classes, folders)
        for columns in tables:
            like_folders = [] if said else [c for c in columns if _meanings(c.classes, folders)]
            column, *others = like_folders[:1] or columns
            if any(not _meanings(column.classes, other.classes) for other in others):
                headings = some([str(each.heading) for each in columns])
                doubt = f"{column.file.key} has classes in the columns {headings}"
                raise dataset.undecided(doubt, columns={"class": column.heading})
            for key, name in column.classes.items():
                first, name = tabled.setdefault(key, column), meanings.get(name, name)
                if first is not column and self.of[key] != name:
                    doubt = f"{first.file.key} and {column.file.key} give {key} different classes"
                    raise dataset.undecided(doubt, table=literal(first.file.key))
                if name != folders.get(key):
                    self.files[key] = (column.file,)
                self.of[key] = name
            self.tables.append(column.file)
            self._declared += column.names
        # Where a table overrules the folders, they only keep a large set in parts.
        overruled = {folders[key] for key in tabled if key in folders and self.files[key]}
        names = {self.of[key] for key in tabled}
        if overruled - names:
            for key in (key for key in folders if key not in tabled and folders[key] not in names):
                del self.of[key], self.files[key]

    def _take_imagenet(self) -> None:
        """Its flat folders: the class begins each name, or stands in an XML file."""
        rest = [photo for photo in self.dataset.samples if photo.key not in self.of]
        for photo in rest:
            start, _, number = photo.stem.partition("_")
            if number and _WORDNET_ID.fullmatch(start):
                self.of[photo.key], self.files[photo.key] = start, ()
        xmls = self.dataset.with_suffix(".xml") if rest else []
        for annotation in voc.find(self.dataset, xmls, False):
            if (key := annotation.photos[0].key) not in self.of:
                names = {box.name for box in annotation.read().boxes}
                if not all(map(_WORDNET_ID.fullmatch, names)):
                    return
                self.of[key] = names.pop() if len(names) == 1 else _SEVERAL
                self.files[key] = annotation.files

    def _name_numbers(self) -> None:
        found = set(self.of.values()) - {_SEVERAL}
        if not found or not all(map(str.isdecimal, found)):
            return
        said = described(self.dataset)
        names = said or (ClassFiles(self.dataset).of([""]) if any(self.files.values()) else None)
        numbers = set(map(int, found))
        fits = names and numbers <= names.by_value.keys()
        # A list in order could as well be counted from 1.
        if names and fits and (said or min(numbers) == min(names.by_value)):
            self.of = {key: name and names.by_value[int(name)] for key, name in self.of.items()}
            self._declared = names.names

    @cached_property
    def names(self) -> list[str]:
        """Folders are in the order that ImageFolder gives them."""
        found = set(self.of.values()) - {_SEVERAL, *self._declared}
        return [*dict.fromkeys(self._declared), *(in_order if self.tables else sorted)(found)]

    def names_in(self, photo: File) -> list[str]:
        if (name := self.of.get(photo.key)) is None:
            raise BadFile("it has no label")
        if name == _SEVERAL:
            raise BadFile(f"{self.files[photo.key][0].key} gives it no class, or several")
        return [name]

    def turn(self, photo: File) -> int:
        self.names_in(photo)
        return super().turn(photo)

    def target(self, photo: File, classes: ClassSet, size: Size) -> int | None:
        return classes.index(self.names_in(photo)[0])

    def draw(self, image: Image, target: Any, names: Sequence[str], zoom: float) -> Image:
        return drawing.draw_names(image.copy(), [target], names)

    @property
    def consulted(self) -> list[File]:
        return [*super().consulted, *self.tables]


def _from_folders(dataset: Dataset) -> dict[str, str]:
    if dataset.layout:  # Its folders are cities or cameras.
        return {}
    folders = {photo.key: photo.folder for photo in dataset.samples}
    classes = _class_folders(set(folders.values()))
    # Below `images/` of a set with boxes or masks, folders are parts or videos.
    roots = {name for place in dataset.places.values() for name in place.root.split("/")}
    if dataset.places and not roots & set(classes.values()):
        return {}
    # A class has its masks in a folder of its own name. `left/` and `right/` share theirs.
    masks = dataset.label_images
    names = set(classes.values())
    if masks and (len(names) == len(folders) or len({re.sub(r"\d", "", n) for n in names}) == 1):
        return {}  # A folder for each sample, or for each numbered part.
    for mask in masks[:: max(1, len(masks) // 20)]:
        owners = (classes.get(folders[photo.key]) for photo in dataset.pairing.photos_of(mask))
        if any(name not in mask.key.split("/") for name in owners):
            return {}
    found = {key: classes[folder] for key, folder in folders.items() if folder in classes}
    _refuse_wrapper(dataset, found)
    return found


def _refuse_wrapper(dataset: Dataset, classes: Mapping[str, str]) -> None:
    """Beside `Examples/`, the classes are more likely those in `Dataset/` than these two."""
    counts = Counter(classes.values())
    if not 1 < len(counts) < 5 or dataset.description.table:
        return
    [(largest, count)] = counts.most_common(1)
    inside = (key.partition(f"{largest}/")[2] for key in classes if classes[key] == largest)
    below = {path.rpartition("/")[0] for path in inside}
    nested = {name for key, name in classes.items() if not split_key(key)[0].endswith(name)}
    if count > 0.75 * len(classes) and len(below) > 2 and "" not in below and nested == {largest}:
        doubt = f"the classes may be {some(counts)}, or the folders in {largest}"
        inner = f"**/{literal(largest)}/{{class}}/*"
        raise dataset.undecided(doubt, "# or photographs: '{class}/**'", photographs=inner)


def _class_folders(folders: set[str]) -> dict[str, str]:
    by_split: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for folder, (split, names) in split_folders(folders, may_be_class=True).items():
        by_split[split][folder] = names
    found = {split: _first_that_differ(paths) for split, paths in by_split.items()}
    in_splits = {name for s, own in found.items() if s != NO_SPLIT for name in own.values()}
    known = in_splits or set(found.get(NO_SPLIT, {}).values())
    for split, paths in by_split.items():
        if split == NO_SPLIT and in_splits:  # Beside the splits there may be anything.
            found[split] = {f: name for f, name in found[split].items() if name in in_splits}
        elif not found[split]:  # It has one class only.
            found[split] = {f: name for f, path in paths.items() for name in path if name in known}
    lone = {
        folder: next((name for name in path[::-1] if not PHOTO_WORD.fullmatch(name.lower())), "")
        for paths in by_split.values()
        for folder, path in paths.items()
    }
    if not known and len(set(lone.values())) == 1 and all(lone.values()):
        return lone
    return {folder: name for own in found.values() for folder, name in own.items()}


def _first_that_differ(paths: Mapping[str, list[str]]) -> dict[str, str]:
    """The levels above only wrap the classes."""
    for depth in range(max(map(len, paths.values()))):
        names = {folder: path[depth] for folder, path in paths.items() if depth < len(path)}
        if len(set(names.values())) > 1:
            return names
    return {}


def _listings(dataset: Dataset) -> Iterator[listings.Listing]:
    said, files = dataset.description, dataset.with_suffix(*listings.SUFFIXES)
    if said.table and not (files := list(matching(said.table, dataset.others))):
        raise UsageError(f"The description's table, {some(said.table)}, matches no file.")
    for file in files:
        stem = file.stem
        is_answer = "submission" in stem.lower() or "/ImageSets/" in f"/{file.key}"
        if said.table or not (is_answer or is_prose(stem) or dataset.find(stem, file.key)):
            try:
                yield listings.read_listing(file, dataset.find, said.columns.get("file"))
            except BadFile:
                if said.table or re.search("label|class", stem):
                    raise


def _columns(dataset: Dataset, listing: listings.Listing) -> list[_Column]:
    """Those that may hold the classes."""
    said, file = dataset.description.columns, listing.file
    split = split_within(file.stem)[0]
    entries = list(listing.entries(dataset.find, split))
    if not entries:
        return []
    if twice := next((photos for photos, _ in entries if len(photos) > 1), None):
        if dataset.description.table:
            raise UsageError(f"A name in {file.path} fits {some([p.key for p in twice], 3)}.")
        return []
    by_split = split_column(listing, said.get("split"))

    def column(heading: str | None, names: Sequence[str], cells: Iterator[str]) -> _Column:
        classes: dict[str, str] = {}
        for (photos, _), name in zip(entries, cells, strict=True):
            classes[photos[0].key] = name if classes.get(photos[0].key, name) == name else _SEVERAL
        return _Column(file, heading, classes, names)

    width = len(listing.header) or max(len(row) - (not row[-1]) for _, row in entries)
    rest = [i for i in range(width) if i not in (listing.column, by_split)]
    rows = [[*row, *[""] * width][:width] for _, row in entries]
    if "class" in said:
        chosen = [i for i in [listing.named(said["class"])] if i is not None]
    elif listing.index(_POSITION_HEADING) and not listing.index(r"class_?id"):
        chosen = []
    elif listing.header:
        chosen = listing.index(_CLASS_HEADING)
        flags = {row[i] for row in rows for i in rest} <= {"0", "1", "0.0", "1.0"}
        if flags and len(rest) > 1 and not chosen:
            names = [listing.header[i] for i in rest]
            marked = ([listing.header[i] for i in rest if row[i] in ("1", "1.0")] for row in rows)
            return [column(None, names, (m[0] if len(m) == 1 else _SEVERAL for m in marked))]
        chosen = chosen or (rest if len(rest) == 1 and _has_few(rows, rest[0]) else [])
    else:
        # A name and a class. Tiny ImageNet's list goes on with a box.
        regular = rest and listing.column == 0 and all(map(all, rows))
        is_class = regular and (len(rest) == 1 or all(_WORDNET_ID.fullmatch(r[1]) for r in rows))
        chosen = [1] if is_class and not any(_NO_CLASS.search(row[1]) for row in rows) else []
        if regular and not chosen and len(rest) < 4:  # A class, and a coarser one.
            folders = [photos[0].folder for photos, _ in entries]
            for i in rest:
                by_folder = set(zip(folders, (row[i] for row in rows), strict=True))
                if 1 < len({v for _, v in by_folder}) <= len(by_folder) == len(set(folders)):
                    chosen.append(i)
    headings = listing.header or [str(number + 1) for number in range(len(rows[0]))]
    return [column(headings[i], (), (row[i] for row in rows)) for i in chosen]


def _has_few(rows: Sequence[Sequence[str]], column: int) -> bool:
    """Captions and measurements differ from row to row."""
    values = {row[column] for row in rows}
    return len(values) <= len(rows) * 0.6 and not any(_NO_CLASS.search(v) for v in values)


def _meanings(values: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    """The name of each value, if they go one to one where a photograph has both."""
    pairs = {(value, names[key]) for key, value in values.items() if key in names}
    one_to_one = len(dict(pairs)) == len(pairs) == len({name for _, name in pairs})
    return dict(pairs) if one_to_one else {}
