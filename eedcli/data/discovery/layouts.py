"""The layouts that are known by name, and whether a tree has one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from eedcli.data.discovery.description import Description, Patterns
from eedcli.data.discovery.patterns import match

PLAIN_LAYOUTS = ("imagefolder", "flat", "stl10")
"""Every image in these is a photograph."""
CARLA_VERSIONS = ("carla-0.9.13", "carla-0.9.14")
"""They say how to read CARLA, and leave other datasets alone."""


class Layout(Description):
    """`layouts.yaml` explains the keys."""

    needs: Patterns = ()
    unless: Patterns = ()
    labels: Patterns = ()
    labelled: Patterns = ()
    ids: str | None = None
    street: bool = False
    common: bool = False
    partial: bool = False


@cache
def _layouts() -> list[Layout]:
    text = Path(__file__).with_name("layouts.yaml").read_bytes()
    entries = yaml.load(text, yaml.CSafeLoader)
    # Not validated, which would compile every pattern at every start.
    for entry in entries:
        entry |= {key: (value,) for key, value in entry.items() if _is_pattern(key, value)}
    return [Layout.model_construct(**entry) for entry in entries]


def _is_pattern(key: str, value: object) -> bool:
    return isinstance(value, str) and key not in ("layout", "ids", "box_format")


def layout_names() -> list[str]:
    return [*dict.fromkeys(str(own.layout) for own in _layouts()), *CARLA_VERSIONS, *PLAIN_LAYOUTS]


def anywhere(patterns: Sequence[str]) -> list[str]:
    return [pattern if pattern.startswith("**/") else f"**/{pattern}" for pattern in patterns]


@dataclass(frozen=True)
class Placed:
    """A layout, and where in the tree its dataset begins."""

    layout: Layout
    root: str


def _roots(patterns: Sequence[str], key: str) -> Iterator[str]:
    start = 0
    while "/" in (rest := key[start:]):
        if match(patterns, rest) is not None:
            yield key[:start]
        start += rest.index("/") + 1


class Recogniser:
    def __init__(self, examples: Sequence[str], forced: str | None) -> None:
        """`examples` has a file of each kind."""
        self._examples = examples
        self._forced = None if forced in CARLA_VERSIONS else forced
        self._candidates = [own for own in _layouts() if self._forced in (None, own.layout)]
        self._has = cache(self._has_file)

    def _has_file(self, root: str, patterns: tuple[str, ...]) -> bool:
        root = "" if patterns[0].startswith("**/") else root
        below = (key[len(root) :] for key in self._examples if key.startswith(root))
        return any(match(patterns, key) is not None for key in below)

    def __call__(self, photograph: str) -> Placed | None:
        places = [
            Placed(layout, root)
            for layout in self._candidates
            for root in _roots(layout.photographs, photograph)
            if not (layout.unless and self._has(root, tuple(layout.unless)))
        ]
        shown = (
            p for p in places if not p.layout.needs or self._has(p.root, tuple(p.layout.needs))
        )
        return next(shown, places[-1] if self._forced and places else None)
