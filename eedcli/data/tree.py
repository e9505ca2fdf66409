"""Every file under a folder, sorted, with what should not be duplicated set apart."""

import io
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TypeVar

from eedcli.errors import cause_of
from eedcli.files import LITTER, RECORD_PREFIX, file_digest, within

MAX_DEPTH = 100

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True, slots=True)
class File:
    root: str
    key: str
    """The path below the root, with forward slashes."""
    size: int
    mtime: int

    @staticmethod
    def at(path: Path) -> "File":
        status = path.stat()
        return File(str(path.parent), path.name, status.st_size, status.st_mtime_ns)

    @property
    def path(self) -> str:
        return f"{self.root}/{self.key}"

    @property
    def folder(self) -> str:
        return self.key.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return split_key(self.key)[1]

    @property
    def suffix(self) -> str:
        return split_key(self.key)[2]

    def open(self) -> BinaryIO:
        return open(self.path, "rb")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def digest(self) -> str:
        return file_digest(self.path)


@dataclass(frozen=True, slots=True)
class Held(File):
    """In memory, since it came from a pipe or from within another file."""

    data: bytes

    @staticmethod
    def of(root: str, key: str, data: bytes) -> "Held":
        return Held(root, key, len(data), 0, data)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.data)


@dataclass
class Tree:
    root: str
    files: list[File] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by key."""
    unreadable: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    """Where each symbolic link really leads."""


def split_key(key: str) -> tuple[str, str, str]:
    """Folder, stem and lower-case suffix. pathlib is too slow for a million files."""
    folder, _, name = key.rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    return (folder, stem, dot + suffix.lower()) if stem else (folder, name, "")


def lineage(folder: str) -> Iterator[str]:
    """The folder, its parent, and so on up to the top, which is ""."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def collect(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """All the values of each key, in order."""
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return dict(found)


def reason_to_leave_out(name: str) -> str | None:
    if name in LITTER or name == ".git" or name.startswith("._"):
        return "system litter"
    if name.startswith(RECORD_PREFIX):
        return "eed's record"
    if name.endswith((".cache", ".cache3")):
        return "loader's cache"
    return None


def scan(root: str) -> Tree:
    tree = Tree(root)
    status = os.stat(root)
    tree.files = list(_walk(tree, "", ((status.st_dev, status.st_ino),)))
    return tree


def _walk(tree: Tree, prefix: str, ancestors: tuple[tuple[int, int], ...]) -> Iterator[File]:
    with os.scandir(f"{tree.root}/{prefix}") as listing:
        # Bytes sort the same on every node, whatever its locale.
        entries = sorted(listing, key=lambda entry: os.fsencode(entry.name))
    found = False
    for entry in entries:
        key = prefix + entry.name
        if reason := reason_to_leave_out(entry.name):
            tree.left_out[key] = reason
            continue
        found = True
        try:
            status = entry.stat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if entry.is_symlink():
                real = os.path.realpath(entry.path)
                here = os.path.realpath(f"{tree.root}/{prefix}")
                if is_folder and within(here, real):
                    tree.left_out[key] = "link that loops"
                    continue
                tree.links[key] = real
            if stat.S_ISREG(status.st_mode):
                yield File(tree.root, key, status.st_size, status.st_mtime_ns)
            elif not is_folder:
                tree.left_out[key] = "not a regular file"
            elif (identity := (status.st_dev, status.st_ino)) in ancestors:
                tree.left_out[key] = "link that loops"
            elif len(ancestors) > MAX_DEPTH:
                tree.unreadable[key] = f"nested more than {MAX_DEPTH} folders deep"
            else:
                yield from _walk(tree, f"{key}/", (*ancestors, identity))
        except OSError as error:
            dangling = isinstance(error, FileNotFoundError) and entry.is_symlink()
            tree.unreadable[key] = "a link to nothing" if dangling else cause_of(error)
    if prefix and not found:
        tree.empty_folders.append(prefix[:-1])
