"""Files that name a dataset's classes: in order, by value, or by colour."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.patterns import literal, matching
from eedcli.data.discovery.ultralytics import DataFile, data_files, read_data_file
from eedcli.data.text import read_rows, reading
from eedcli.data.tree import File, lineage, split_key
from eedcli.errors import BadFile, UsageError, some

COLOURED = 1 << 24
"""Marks a value as a colour, so that black differs from id 0."""
_NAME = re.compile(
    r"(_?classes|class_?(names|dict|list)|label_?(names|map|colou?rs))\.(txt|csv)|.*\.(names|labels)",
    re.IGNORECASE,
)
_FILE_HEADINGS = ("filename", "file", "image", "path")
_CVAT_ROW = re.compile(r"([^:]+):(\d+,\d+,\d+)?:.*")
_HEADING = re.compile(r"(class|label|pixel|color)?[ _]?(names?|value|id|index|class|label|[rgb])")


@dataclass(frozen=True)
class ClassNames:
    by_value: dict[int, str]
    """Ids, and colours with the COLOURED bit."""
    source: str = "the description"
    file: File | None = field(default=None, compare=False)

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.by_value.values()))


def is_class_file(key: str) -> bool:
    return bool(_NAME.fullmatch(key.rpartition("/")[2]))


def value_of(text: str) -> int:
    """Of `7`, `#ff8000` or `255,128,0`."""
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        return COLOURED | int(text[1:], 16)
    numbers = list(map(int, re.split(r"[,\s]+", text.strip("()[] "))))
    if len(numbers) == 3:
        return COLOURED | int.from_bytes(bytes(numbers))
    [value] = numbers
    return value


def described(dataset: Dataset) -> ClassNames | None:
    """As the user has named them."""
    classes = dataset.description.classes
    if isinstance(classes, str):
        files = list(matching([classes], dataset.others))
        yamls = [file for file in files if file.suffix in (".yaml", ".yml")]
        read = _names_in(map(read_data_file, yamls)) if yamls else map(_read, files)
        if not (found := list(filter(None, read))):
            raise UsageError(f"The description's classes, {classes}, match no class file.")
        return _one(dataset, found)
    try:
        if isinstance(classes, dict):
            return ClassNames({value_of(value): name for value, name in classes.items()})
    except ValueError:
        raise UsageError(
            "The description's classes should go by values or colours, as in 7 or '#ff8000'."
        ) from None
    return ClassNames(dict(enumerate(classes))) if classes else None


def _names_in(declared: Iterable[DataFile | None]) -> list[ClassNames]:
    return [
        ClassNames(dict(enumerate(own.names)), own.file.key, own.file)
        for own in declared
        if own and own.names
    ]


class ClassFiles:
    def __init__(self, dataset: Dataset, *, with_yaml: bool = False) -> None:
        self._dataset, self._said = dataset, described(dataset)
        candidates = () if self._said else dataset.with_suffix(".txt", ".csv", ".names", ".labels")
        files = [file for file in candidates if is_class_file(file.key)]
        self._found = list(filter(None, map(_read, files)))
        if with_yaml and not self._said:
            self._found += _names_in(data_files(dataset))

    def of(self, folders: Iterable[str]) -> ClassNames | None:
        """For the labels in these folders: from a file in or above them, else from any."""
        above = {parent for folder in folders for parent in lineage(folder)}
        near = [found for found in self._found if split_key(found.source)[0] in above]
        return self._said or _one(self._dataset, near or self._found)


def _one(dataset: Dataset, found: Sequence[ClassNames]) -> ClassNames | None:
    # Loaders take a YAML's names, and a tool's own list may spell one of them otherwise.
    yamls = [own for own in found if own.source.endswith((".yaml", ".yml"))]
    found = [own for own in found if not (yamls and _is_respelled(own, yamls[0]))]
    if any(other.by_value != found[0].by_value for other in found):
        doubt = f"{some([other.source for other in found])} name different classes"
        raise dataset.undecided(doubt, classes=literal((yamls or found)[0].source))
    return found[0] if found else None


def _is_respelled(ours: ClassNames, theirs: ClassNames) -> bool:
    if ours.by_value == theirs.by_value or ours.by_value.keys() != theirs.by_value.keys():
        return False
    other = [name for value, name in ours.by_value.items() if name != theirs.by_value[value]]
    return len(other) * 2 < len(ours.by_value) and not set(other) & set(theirs.names)


def _read(file: File) -> ClassNames | None:
    """None for a table of photographs, such as Roboflow's other `_classes.csv`."""
    with reading(file, "a list of classes"):
        rows = [row for row in read_rows(file) if not row[0].startswith("# ")]
        if not rows or (rows[0][1:] and rows[0][0].lower() in _FILE_HEADINGS):
            return None
        lines = [",".join(row) for row in rows if row != ["__ignore__"]]
        if all(cvat := list(map(_CVAT_ROW.fullmatch, lines))):
            entries = [(found[1], found[2]) for found in cvat if found]
            by_value = {index: name for index, (name, _) in enumerate(entries)}
            by_value |= {value_of(colour): name for name, colour in entries if colour}
        else:
            headed = len(rows[0]) > 1 and all(_HEADING.fullmatch(c.lower()) for c in rows[0])
            by_value = _by_value(rows[headed:]) or dict(enumerate(_one_a_line(file)))
    if not by_value:
        raise BadFile(f"{file.key}: it names no class")
    return ClassNames(by_value, file.key, file)


def _one_a_line(file: File) -> list[str]:
    lines = map(str.strip, file.read().decode("utf-8-sig").splitlines())
    return [name for name in lines if name and name != "__ignore__"]


def _by_value(rows: list[list[str]]) -> dict[int, str] | None:
    """Where every row has a name beside an id, a colour, or both."""
    by_value: dict[int, str] = {}
    for row in rows:
        cells = [word for cell in row for word in cell.replace(":", " ").split()]
        first = next((i for i, cell in enumerate(cells) if not cell.isdecimal()), len(cells))
        last = max((i + 1 for i, cell in enumerate(cells) if not cell.isdecimal()), default=0)
        numbers, name = cells[:first] + cells[last:], " ".join(cells[first:last])
        if not name or len(numbers) not in (1, 3, 4) or (len(row) == len(numbers) == 1 > first):
            return None  # A name may end in a number.
        for value in (numbers[: len(numbers) % 3], numbers[len(numbers) % 3 :]):
            by_value |= {value_of(",".join(value)): name} if value else {}
    ids = sorted(value for value in by_value if value < COLOURED)
    if len(ids) == len(by_value) and all(len(row) == 1 for row in rows):
        # Or the numbers belong to the names, as in `20 km` and `30 km`.
        counted = ids[0] < 2 and ids == list(range(ids[0], ids[0] + len(rows)))
        return by_value if counted and len(set(by_value.values())) == len(rows) else None
    return by_value if len(by_value) >= len(rows) else None
