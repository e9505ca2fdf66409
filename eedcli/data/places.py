"""Which paths on this machine lead to a dataset's originals: into it, to what its links stand for,
or into a copy, such as the one that it was staged from."""

import filecmp
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.tree import File, collect, lineage
from eedcli.files import within

SEPARATORS = " \t\r\n,;|='\"\ufeff"
"""What may stand beside a path in a list."""
_COMPONENT_END = re.compile(f"[/{SEPARATORS}]|$")
_CLIMBS = re.compile(r"(\.\.?/)*")


class Places:
    def __init__(self, dataset: Dataset, ancestors: Sequence[str], destination: str) -> None:
        """`ancestors` are the datasets that this one is a duplicate of."""
        self.dataset, self.source, self._destination = dataset, dataset.tree.root, destination
        self._above = [self.source[:end] for end, c in enumerate(self.source) if c == "/"][::-1]
        self._known = {real: key for key, real in dataset.tree.links.items()}
        self._known |= dict.fromkeys(ancestors, "")
        self._is_folder = lru_cache(maxsize=4096)(os.path.isdir)
        self._key_of_folder = lru_cache(maxsize=4096)(self._find_folder)

    @cached_property
    def _contents(self) -> dict[str, File | None]:
        """Every file and folder, the latter with a photograph below it if it has one."""
        found: dict[str, File | None] = {}
        for files, are_photos in ((self.dataset.photos, True), (self.dataset.others, False)):
            for file in files:
                found[file.key] = None
                for folder in lineage(file.folder):
                    if folder in found:
                        break
                    found[folder] = file if are_photos else None
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[File]]:
        links, photos = self.dataset.tree.links, self.dataset.photos
        return collect((links.get(p.key, p.key).rpartition("/")[2], p) for p in photos)

    def has(self, key: str) -> bool:
        return key.strip("/") in self._contents

    def lead(self, path: str, folder: str, *, whole: bool) -> tuple[int, str] | None:
        """How much of `path` it takes to reach the originals, and the key that it has reached.
        `folder` is that of the file with the path. Unless it is `whole`, more may follow it."""
        if "\0" in path:
            return None
        if path.startswith("/"):
            return self._entry("", path, folder, whole)
        climbs = len(path) - len(_CLIMBS.sub("", path, 1))
        head = path[:climbs] + path[climbs:].partition("/")[0]
        for start in (os.path.normpath(os.path.join(folder, head)), os.path.normpath(head)):
            if not start.startswith("..") and self._is_folder(f"{self.source}/{start}"):
                return None  # It stays inside the dataset, and so does its copy.
        # Loaders start from the index, from the folder that holds their datasets, or from
        # a project folder beside or above that.
        for base in self._above:
            if found := self._entry(f"{base}/", path[climbs:], folder, whole):
                return climbs + found[0], found[1]
        return None

    def _entry(self, base: str, path: str, folder: str, whole: bool) -> tuple[int, str] | None:
        for match in _COMPONENT_END.finditer(path, 1):
            end, mark = match.start(), match[0]
            if whole and mark not in ("/", ""):
                continue
            if self._is_folder(base + path[:end]):
                # "/data/voc" followed by " copy/x.jpg" is another folder, not a second field.
                longer = base + path[:end] + path[end:].partition("/")[0]
                key = self._key_of_folder(base + path[:end], folder)
                is_last = mark != "/" and not (mark and self._is_folder(longer))
                if key is not None and (self._goes_on(key, path[end:]) if mark == "/" else is_last):
                    return end, key
            elif mark == "/":
                return None
            elif (key := self._find_photograph(base + path[:end])) is not None:
                return end, key
        return None

    def _goes_on(self, key: str, rest: str) -> bool:
        """Whether the next name is the dataset's too: /home holds more than a copy of `set/`."""
        ends = (match.start() for match in _COMPONENT_END.finditer(rest.split("/")[1]))
        names = (rest[1 : end + 1] for end in ends if end)
        return any(self.has(f"{key}/{name}") for name in names) or rest[1:2] in SEPARATORS

    def _find_folder(self, path: str, folder: str) -> str | None:
        real = os.path.realpath(path)
        if within(real, self.source):
            return real[len(self.source) + 1 :]
        if within(real, self._destination):  # A blank photograph there equals its original.
            return None
        if real in self._known:
            return self._known[real]
        for key in lineage(folder):
            probe = self._contents.get(key)
            if probe and _is_copy(f"{real}/{probe.key[len(key) :].lstrip('/')}", probe):
                return key
        return None

    def _find_photograph(self, path: str) -> str | None:
        namesakes = self._by_name.get(path.rpartition("/")[2], ())
        if not namesakes or within(path, self._destination) or not os.path.isfile(path):
            return None
        if (key := self._known.get(os.path.realpath(path))) is not None:
            return key
        size = os.path.getsize(path)
        return next((p.key for p in namesakes if p.size == size and _is_copy(path, p)), None)


def _is_copy(path: str, file: File) -> bool:
    with suppress(OSError):
        return filecmp.cmp(path, file.path, shallow=False)
    return False
