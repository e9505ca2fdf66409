"""Class sets: the classes that count, each with the names that other datasets give it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from eedcli import presets
from eedcli.errors import UsageError

OWN = "own"


def _plain(name: str) -> str:
    """A grey is the same class by its value and by its colour."""
    if grey := re.fullmatch(r"#([0-9a-f]{2})\1\1", name):
        return str(int(grey[1], 16))
    return name.casefold().replace("_", " ").strip()


def is_background(name: str) -> bool:
    return _plain(name) == "background"


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: name.zfill(9) if name.isdecimal() else name)


@dataclass(frozen=True)
class ClassSet:
    aliases: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, names: Iterable[str]) -> "ClassSet":
        return cls(dict.fromkeys(names, ()))

    @cached_property
    def names(self) -> list[str]:
        return list(self.aliases)

    @cached_property
    def _indices(self) -> dict[str, int]:
        numbered = list(enumerate(self.aliases.items()))
        loose = {_plain(other): i for i, (name, others) in numbered for other in (*others, name)}
        return loose | {name: i for i, (name, _) in numbered}

    def index(self, name: str) -> int | None:
        return self._indices.get(name, self._indices.get(_plain(name)))

    def to_json(self) -> list[list[str]]:
        return [[name, *others] for name, others in self.aliases.items()]

    @classmethod
    def from_json(cls, classes: Iterable[Sequence[str]]) -> "ClassSet":
        return cls({name: tuple(others) for name, *others in classes})


def chosen_classes(name: str | None) -> ClassSet | None:
    return None if name in (None, OWN) else load_classes(str(name))


def load_classes(name: str) -> ClassSet:
    unknown = f"--classes {name}: give {OWN}, a file, or one of"
    path, values = presets.read_named(name, "classes", unknown)
    items = values.get("classes")
    unknown_keys = values.keys() - {"version", "description", "classes"}
    if unknown_keys or not isinstance(items, list) or not items:
        raise UsageError(
            f"{path} should hold a list under `classes`; `eed presets crops11` is one."
        )
    classes = [_names_in(item, path) for item in items]
    seen = set()
    for other in (_plain(other) for names in classes for other in names):
        if other in seen:
            raise UsageError(f"{path} names {other!r} twice.")
        seen.add(other)
    return ClassSet.from_json(classes)


def _names_in(item: Any, path: Path) -> list[str]:
    names = [item]
    if isinstance(item, dict) and len(item) == 1:
        [(name, others)] = item.items()
        names = [name, *(others if isinstance(others, list) else [others] if others else [])]
    if not all(type(name) in (str, int) for name in names):
        raise UsageError(f"{path}: {item!r:.60} should be a name in quotes, or `name: [others]`.")
    return list(map(str, names))
