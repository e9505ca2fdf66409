"""`--files-from`: the user's own list of files."""

import codecs
import os
from collections.abc import Sequence
from functools import cache

from eedcli.data.discovery.dataset import Dataset
from eedcli.errors import UsageError, some
from eedcli.files import within


def parse_list(data: bytes) -> tuple[str, ...]:
    """One path a line, or NUL-separated as from `find -print0`."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError("--files-from: the list is in UTF-16. Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    paths = data.split(b"\0") if b"\0" in data else data.splitlines()
    return tuple(os.fsdecode(path) for path in paths if path.strip())


def listed_keys(paths: Sequence[str], dataset: Dataset) -> set[str]:
    """Paths may start below SRC or, as `find` and `ls` print them, at the current folder."""
    tree = dataset.tree
    known = {file.key for file in dataset.photos + dataset.others}
    known |= tree.left_out.keys() | tree.unreadable.keys()

    @cache
    def below_source(folder: str) -> str | None:
        # Resolved only as far as SRC, since links inside it keep their names in the duplicate.
        parent, name = os.path.split(folder)
        if name and (above := below_source(parent)) is not None:
            return f"{above}{name}/"
        real = os.path.realpath(folder)
        return f"{real}/"[len(tree.root) + 1 :] if within(real, tree.root) else None

    def key_of(path: str) -> str | None:
        folder, name = os.path.split(os.path.abspath(path))
        prefix = below_source(folder)
        forms = (None if prefix is None else prefix + name, os.path.normpath(path))
        return next((key for key in forms if key in known), None)

    keys = {path: key_of(path) or key_of(path.strip()) for path in paths}
    unfound = (path for path, key in keys.items() if key is None)
    if unknown := [p for p in unfound if not any(map(os.path.isdir, (p, f"{tree.root}/{p}")))]:
        raise UsageError(f"--files-from: {tree.root} has no file {some(unknown)}.")
    chosen = set(filter(None, keys.values()))
    if not any(photo.key in chosen for photo in dataset.photos):
        raise UsageError("--files-from: the list names no photograph. It takes files, not folders.")
    return chosen
