"""Index files that loaders follow. A path in them that leads into SRC must lead into DST, or
training would silently read the originals."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile
from eedcli.files import within

_YAML = (".yaml", ".yml")
_LISTS = (".txt", ".lst", ".list", ".flist", ".data", ".csv", ".tsv")
_ANNOTATIONS = (".json", ".jsonl", ".odgt", ".xml")
_PROSE = re.compile(r"readme|licen[cs]e|changelog|notice|copying", re.IGNORECASE)
_MAX_YAML_BYTES = 4_000_000
_MAX_PATH = 4096
_SEPARATORS = " \t\r\n,;='\"\ufeff"
_PATH_START = re.compile(f"(?<![^{_SEPARATORS}])[^{_SEPARATORS}/]*+/")
_COMPONENT_END = re.compile(f"[/{_SEPARATORS}]|$")


def is_index(key: str) -> bool:
    _, stem, suffix = split_key(key)
    return suffix in _YAML + _LISTS and not _PROSE.match(stem)


def may_name_files(key: str) -> bool:
    return is_index(key) or split_key(key)[2] in _ANNOTATIONS


class Repointer:
    def __init__(self, source: str, destination: str) -> None:
        self.source, self.destination = source, destination
        self.above_source = [source[:end] or "/" for end, c in enumerate(source) if c == "/"][::-1]
        self._real = lru_cache(maxsize=4096)(os.path.realpath)
        self._is_folder = lru_cache(maxsize=4096)(os.path.isdir)

    def repoint(self, file: File, data: bytes) -> bytes:
        """`data` with only the paths into the source changed, or `data` itself."""
        folder, _, suffix = split_key(file.key)
        is_yaml = suffix in _YAML and len(data) < _MAX_YAML_BYTES
        if not is_yaml and b"/" not in data:
            return data
        text = data.decode(errors="surrogateescape")
        pieces, done = [], 0
        for start, end, new in (self._in_yaml if is_yaml else self._in_list)(text, folder):
            pieces += [text[done:start], new]
            done = end
        return "".join([*pieces, text[done:]]).encode(errors="surrogateescape")

    def _in_yaml(self, text: str, folder: str) -> Iterator[tuple[int, int, str]]:
        try:
            # Bytes that are not UTF-8 are stood in for one by one, so positions stay right.
            tokens = yaml.scan(re.sub("[\udc80-\udcff]", "?", text))
            scalars: list[Any] = [token for token in tokens if isinstance(token, yaml.ScalarToken)]
        except yaml.YAMLError:
            yield from self._in_list(text, folder)
            return
        for before, token in zip([None, *scalars], scalars, strict=False):
            is_path = "/" in token.value or (before is not None and before.value == "path")
            if is_path and (found := self._lead(token.value, folder, whole=True)):
                new = found[1] + token.value[found[0] :]
                if token.style or not re.fullmatch(r"[\w./+-]+", new):
                    new = json.dumps(new, ensure_ascii=False)
                yield token.start_mark.index, token.end_mark.index, new

    def _in_list(self, text: str, folder: str) -> Iterator[tuple[int, int, str]]:
        done = 0
        for match in _PATH_START.finditer(text):
            start = match.start()
            if start < done:
                continue
            rest = text[start : start + _MAX_PATH].partition("\n")[0]
            if found := self._lead(rest, folder, whole=False):
                length, new = found
                added = set(_SEPARATORS) & set(new) - set(rest[:length])
                line = text[text.rfind("\n", 0, start) + 1 : start] + rest[length:].rstrip()
                if added & set(line + "\n"):
                    raise BadFile(
                        f"its paths must lead to DST, whose name holds this list's separator "
                        f"{min(added)!r}; choose another DST"
                    )
                done = start + length
                yield start, done, new

    def _lead(self, path: str, folder: str, *, whole: bool) -> tuple[int, str] | None:
        """How much of `path` it takes to enter the source, and what to put there instead.
        Unless it is `whole`, other fields may follow the path."""
        if "\0" in path:
            return None
        if path.startswith("/"):
            return self._entry("", path, whole)
        climbs = len(path) - len(re.sub(r"^(\.\.?/)+", "", path))
        head = path[:climbs] + path[climbs:].partition("/")[0]
        for start in (os.path.normpath(os.path.join(folder, head)), os.path.normpath(head)):
            if not start.startswith("..") and self._is_folder(f"{self.source}/{start}"):
                return None  # It stays inside the dataset, and so does its copy.
        # Loaders start from the index, from the folder that holds their datasets, or from
        # a project folder beside or above that.
        for base in self.above_source:
            if found := self._entry(f"{base}/", path[climbs:], whole):
                return climbs + found[0], found[1]
        return None

    def _entry(self, base: str, path: str, whole: bool) -> tuple[int, str] | None:
        for match in _COMPONENT_END.finditer(path, 1):
            end, mark = match.start(), match[0]
            if whole and mark not in ("/", ""):
                continue
            if self._is_folder(base + path[:end]):
                real = self._real(base + path[:end])
                # "/data/voc" followed by " copy/x.jpg" is another folder, not a second field.
                longer = base + path[:end] + path[end:].partition("/")[0]
                if within(real, self.source) and (mark in "/" or not self._is_folder(longer)):
                    return end, self.destination + real[len(self.source) :]
            elif mark == "/":
                return None
        return None
