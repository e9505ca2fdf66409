"""Which files are known to say nothing about where things are in a photograph."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from eedcli.data.discovery import listings
from eedcli.data.discovery.names import is_prose, words
from eedcli.data.labels.class_files import is_class_file
from eedcli.data.text import read_lines, read_yaml, reading
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile

_DOCUMENTS = (".md", ".rst", ".pdf", ".html", ".cff", ".bib", ".py", ".sh", ".m", ".ipynb")
_NUMBER = re.compile(r"(?<![\w./-])-?\d+(?:\.\d*)?(?:e-?\d+)?(?![\w./-])")
_POSITION_WORD = re.compile(
    r"(?i)(\w*_)?([xy]\d?|[xy]_?m(in|ax)|b?box(es)?|points?|rle|counts|polygons?)"
)
_NO_PLACE = re.compile(r"(?i)(\w+_)?(id|index|year|licen[cs]e|version|width|height|nc)")
_MAX_BYTES = 200_000_000


def is_free_of_positions(file: File, class_tables: Collection[str]) -> bool:
    """A position takes two numbers, so a row with one is safe."""
    _, stem, suffix = split_key(file.key)
    if is_prose(stem) or suffix in _DOCUMENTS:
        return True
    if file.size > _MAX_BYTES or any(_POSITION_WORD.fullmatch(w) for w in words(stem) if w[1:]):
        return False
    with suppress(BadFile), reading(file, "text"):
        if is_class_file(file.key) or suffix in (*listings.SUFFIXES, ".cls", ".data"):
            lines = read_lines(file)
            if any(map(_POSITION_WORD.fullmatch, re.split(r"\W+", "".join(lines[:1])))):
                return is_class_file(file.key)
            rows = map(_NUMBER.findall, lines)
            if file.key in class_tables:  # It may have a flag for each class, and an age or a size.
                return all(len(set(row) - {"0", "1"}) < 4 for row in rows)
            return is_class_file(file.key) or all(len(row) < 2 for row in rows)
        if suffix in (".yaml", ".yml"):
            return _is_plain(read_yaml(file))
        if suffix == ".json":
            return _is_plain(json.loads(file.read()))
    return False


def _is_plain(value: Any, key: str = "") -> bool:
    """Text, and numbers that stand alone, such as a class for each name."""
    if _POSITION_WORD.fullmatch(key):
        return False
    if isinstance(value, dict):
        numbers = [k for k in value if _is_number(value[k]) and not _NO_PLACE.fullmatch(k)]
        is_table = len(numbers) > 8 or all("." in k for k in numbers)
        return (len(numbers) < 2 or is_table) and all(_is_plain(v, k) for k, v in value.items())
    if isinstance(value, list):
        counted = not any(map(_is_number, value)) or key in ("names", "kpt_shape", "flip_idx")
        return counted and all(map(_is_plain, value))
    if not isinstance(value, str) or key in ("caption", "download"):
        return True
    return len(_NUMBER.findall(value)) < 4 and len(value) < 2000  # no run lengths, no bitmap


def _is_number(value: Any) -> bool:
    is_numeral = isinstance(value, str) and bool(_NUMBER.fullmatch(value))
    return is_numeral or type(value) in (int, float)
