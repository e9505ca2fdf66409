"""Images that are named and stored alike, so that a few can be looked at for all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from eedcli.data.discovery.names import LABEL_WORD, PHOTO_WORD, is_filler, split_named, words
from eedcli.data.discovery.patterns import literal, summarised
from eedcli.data.tree import File

MANY_FOLDERS = 64
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FEW_SKELETONS = 4
"""Of names without their letters and digits, as `_.` is of `7_a.png`."""
_LETTERS = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"([-_. ][^\W\d_]+\d?[^\W\d_]*)*\.\w+$")
_BEGINNING = re.compile(r"[^\W\d_]+[-_. ]?(?=\d|$)|[^\W\d_]+[-_. ]")


class Role(StrEnum):
    PHOTOGRAPHS = "photographs"
    LABELS = "labels"
    DOUBT = "doubt"


@dataclass(eq=False)
class Group:
    folder: str
    """As a pattern, with a * for each of many sibling folders."""
    tags: tuple[str, ...]
    """The first and last words of their names, where those set them apart."""
    files: list[File] = field(default_factory=list)
    role: Role | None = None
    reason: str = ""

    def part(self, files: list[File], role: Role | None, reason: str) -> "Group":
        return Group(self.folder, self.tags, files, role, reason)

    def decided(self, role: Role, reason: str) -> "Group":
        return self.part(self.files, role, reason)

    @property
    def pattern(self) -> str:
        names = [file.key.rpartition("/")[2] for file in self.files]
        if len(set(names)) == 1 and not re.search(r"\d\d", names[0]):
            return f"{self.folder}/{literal(names[0])}".lstrip("/")
        common = _common_start([name[::-1] for name in names])[::-1]
        ending = found[0] if (found := _ENDING.search(common)) else ""
        start = _BEGINNING.match(_common_start([name.removesuffix(ending) for name in names]))
        tagged = start and words(start[0])[0] in self.tags
        name = f"{literal(start[0]) if start and tagged else ''}*{literal(ending)}"
        for tag in (tag for tag in self.tags if LABEL_WORD.fullmatch(tag)):
            if tag not in name.lower() and all(tag in own for own in names):
                name = name.replace("*", f"*{tag}*", 1)
        return f"{self.folder}/{name}".lstrip("/")

    @property
    def words(self) -> list[str]:
        return [*words(self.folder), *self.tags]

    @property
    def own_words(self) -> list[str]:
        """Of their names and of the last folders, which say what they are."""
        return [*words("/".join(self.folder.split("/")[-3:])), *self.tags]

    @property
    def named_photos(self) -> bool:
        own = self.words
        last = max((i for i, word in enumerate(own) if PHOTO_WORD.fullmatch(word)), default=None)
        return last is not None and not any(map(LABEL_WORD.fullmatch, own[last:]))


def _common_start(texts: list[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:i] for i, c in enumerate(first) if c != last[i]), first)


def group(images: Iterable[File]) -> list[Group]:
    by_folder: dict[str, list[File]] = defaultdict(list)
    for file in images:
        by_folder[file.key.rpartition("/")[0]].append(file)
    pooled: dict[str, list[File]] = defaultdict(list)
    for folder, pattern in _pooled(list(by_folder)).items():
        pooled[pattern] += by_folder[folder]
    return [found for folder, files in pooled.items() for found in _by_name(folder, files)]


def patterns_of(files: Iterable[File]) -> list[str]:
    return patterns_for(group(files))


def patterns_for(groups: Iterable[Group]) -> list[str]:
    """One for each folder, suffix and kind of label."""
    merged: dict[tuple[str, ...], Group] = {}
    for g in groups:
        kind = (g.folder, g.files[0].suffix, *filter(LABEL_WORD.fullmatch, g.tags))
        merged.setdefault(kind, Group(g.folder, g.tags)).files += g.files
    return summarised(g.pattern for g in merged.values())


def _pooled(folders: list[str]) -> dict[str, str]:
    """A thousand class folders, or a folder for each sample, count as one."""
    children = defaultdict(set)
    for names in (folder.split("/") for folder in folders):
        for depth, name in enumerate(names):
            children[depth, *names[:depth]].add(name)

    @cache
    def pattern(folder: str) -> str:
        parent, _, name = folder.rpartition("/")
        above = parent.split("/") if parent else []
        many = len(children[len(above), *above]) > MANY_FOLDERS and not name.startswith(".")
        own = "*" if many and not (is_filler(name.lower()) or split_named(name)) else literal(name)
        return f"{pattern(parent)}/{own}" if parent else own

    return {folder: pattern(folder) for folder in folders}


def _by_name(folder: str, files: list[File]) -> list[Group]:
    # All names at once, since a call for each takes seconds on ImageNet.
    shapes = "/".join([f.key.rpartition("/")[2] for f in files]).translate(_NO_DIGITS).split("/")
    counts = Counter(shapes)
    marks = {shape: _marks(shape) for shape in counts}
    uses: Counter[tuple[int, str]] = Counter()
    for shape, count in counts.items():
        uses.update(dict.fromkeys(enumerate(marks[shape][1:]), count))

    def tags(shape: str) -> tuple[str, ...]:
        usual = max(3, len(files) / 10)  # A photograph and its label share any word.
        ends = enumerate(marks[shape][1:])
        return tuple(w for i, w in ends if w and (uses[i, w] >= usual or LABEL_WORD.fullmatch(w)))

    skeletons = {shape: _LETTERS.sub("", shape) for shape in counts}
    regular = len(set(skeletons.values())) <= _FEW_SKELETONS
    groups: dict[tuple[str, ...], Group] = {}
    of_shape = {
        shape: groups.setdefault(
            (marks[shape][0], skeletons[shape] * regular, *tags(shape)), Group(folder, tags(shape))
        )
        for shape in counts
    }
    for file, shape in zip(files, shapes, strict=True):
        of_shape[shape].files.append(file)
    return list(groups.values())


def _marks(shape: str) -> tuple[str, str, str, str]:
    """The suffix, the first word, a label word in between, and the last word."""
    stem, dot, suffix = shape.rpartition(".")
    found = words(stem if dot else shape) or [""]
    between = next(filter(LABEL_WORD.fullmatch, found[1:-1]), "")
    return suffix.lower() if dot else "", found[0], between, found[-1] if len(found) > 1 else ""
