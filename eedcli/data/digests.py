"""The hashes of a dataset's files, kept in the user's cache so that each is read only once."""

import json
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from eedcli.cluster import allowed_cores
from eedcli.data.tree import File, collect
from eedcli.errors import EedError, cause_of
from eedcli.files import VERSION, cache_folder, fingerprint, within, write_whole

_FILES_PER_TASK = 256
_SECOND = 10**9


def digests(files: Iterable[File]) -> list[str]:
    files = list(files)
    by_root = collect((file.root, file) for file in files)
    found = {root: _digests_below(root, own) for root, own in by_root.items()}
    return [found[file.root][file.key][1] for file in files]


def _digests_below(root: str, files: list[File]) -> dict[str, list[str]]:
    """A stamp and a hash, by key."""
    path = cache_folder() / f"digests-{VERSION}" / f"{fingerprint([root])[:32]}.json"
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, TypeError):  # A damaged cache costs a reading.
        known = dict(json.loads(path.read_bytes()))
    stamps = ((file, _stamp(file)) for file in {file.key: file for file in files}.values())
    new = [(f, stamp) for f, stamp in stamps if not stamp or known.get(f.key, [""])[0] != stamp]

    def read(start: int) -> list[tuple[str, list[str]]]:
        return [(f.key, [stamp, _digest(f)]) for f, stamp in new[start : start + _FILES_PER_TASK]]

    with ThreadPoolExecutor(allowed_cores()) as pool:
        known.update(chain.from_iterable(pool.map(read, range(0, len(new), _FILES_PER_TASK))))
    if new and not within(os.path.realpath(path), root):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, json.dumps(known).encode())
    return known


def _stamp(file: File) -> str:
    """With the change time, since archives and copies keep the other one. Empty where a clock of
    whole seconds could hide the next change."""
    try:
        status = os.stat(file.path)
    except OSError:
        return ""
    changed = status.st_ctime_ns
    if changed % _SECOND == 0 and time.time_ns() - changed < 2 * _SECOND:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {changed}"


def _digest(file: File) -> str:
    try:
        return file.digest()
    except OSError as error:
        raise EedError(f"{file.path}: {cause_of(error)}") from None
