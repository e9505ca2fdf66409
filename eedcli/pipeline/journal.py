"""`.eed-journal-*.jsonl`: what became of each file.

Every process appends to a journal of its own and reads all of them, so no lock is needed. A new
journal is numbered above all that its writer has seen, and later entries replace earlier ones.
That orders them without trusting the nodes' clocks.

A line is written only once its outputs are on disk, so what a crash leaves of a journal is true.
"""

import json
import secrets
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, BinaryIO, NamedTuple

from eedcli import __version__
from eedcli.data.tree import File
from eedcli.files import VERSION, check_version, sync

_PREFIX = ".eed-journal-"
_SYNCS_AT_ONCE = 16
"""They share a disk's flushes and a network's delays. `syncfs` would wait for others' files too."""
TRANSFORMED, CARRIED, INDEX = "transformed", "carried", "index"
LEADS_TO = "leads_to"
"""A note on a carried index: the folder that its paths were pointed at, if any were."""


BASIS = "basis"
"""A note on outputs that depend on the user's description: its fingerprint."""
ORIGIN = "origin"
"""A note where the source is a duplicate itself: the hash of the first original."""


class Source(NamedTuple):
    key: str
    size: int
    mtime: int
    sha256: str


class Written(NamedTuple):
    key: str
    size: int
    sha256: str


class Entry(NamedTuple):
    key: str
    role: str
    sources: tuple[Source, ...] = ()
    outputs: tuple[Written, ...] = ()
    error: str | None = None
    notes: Mapping[str, Any] | None = None

    def is_from(self, files: Iterable[File]) -> bool:
        """Whether the sources seem untouched since, without reading them."""
        stamps = [(file.key, file.size, file.mtime) for file in files]
        return stamps == [source[:3] for source in self.sources]


class Journal:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.entries: dict[str, Entry] = {}
        self._read_to: dict[Path, int] = {}
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()
        self._staged: deque[tuple[Entry, Iterable[str]]] = deque()
        self.refresh()

    def _paths(self) -> list[Path]:
        return sorted(self.root.glob(f"{_PREFIX}{'[0-9]' * 6}-*.jsonl"))

    def refresh(self) -> None:
        """Take in what other processes have written since."""
        for path in self._paths():
            with path.open("rb") as file:
                done = file.seek(self._read_to.get(path, 0))
                for line in file:
                    if not line.endswith(b"\n"):
                        break  # Being written, or cut off by a kill.
                    done += len(line)
                    self._take(line, path)
            self._read_to[path] = done

    def _take(self, line: bytes, path: Path) -> None:
        record = None
        # A line that a crash has garbled only means that its file is made again.
        with suppress(ValueError, TypeError):
            record = json.loads(line)
            key, role, sources, outputs, *rest = record
            made = tuple(map(Source._make, sources)), tuple(map(Written._make, outputs))
            self.entries[key] = Entry(key, role, *made, *rest)
        if isinstance(record, dict) and "version" in record:
            check_version(record, path)

    def origins(self) -> dict[str, str]:
        """The hash of the original photograph, by that of each output."""
        return {
            output.sha256: (entry.notes or {}).get(ORIGIN, entry.sources[0].sha256)
            for entry in self.entries.values()
            if entry.role == TRANSFORMED and entry.sources
            for output in entry.outputs
        }

    def stage(self, entry: Entry, changed: Iterable[str] = ()) -> None:
        """Keep an entry for the next commit. `changed` are the files written or removed for it."""
        self.entries[entry.key] = entry
        self._staged.append((entry, changed))

    def commit(self) -> None:
        """A batch that fails is dropped: a second sync can succeed though the data are lost."""
        if batch := [self._staged.popleft() for _ in range(len(self._staged))]:
            _sync_below(self.root, {key for _, changed in batch for key in changed})
            self._write([entry for entry, _ in batch])

    def _write(self, entries: list[Entry]) -> None:
        text = "".join(f"{json.dumps(entry)}\n" for entry in entries)
        with self._lock:
            if is_new := self._file is None:
                last = max((int(p.name[len(_PREFIX) :][:6]) for p in self._paths()), default=0)
                self._path = self.root / f"{_PREFIX}{last + 1:06}-{secrets.token_hex(6)}.jsonl"
                self._file = self._path.open("xb", buffering=0)
                text = f"{json.dumps({'version': VERSION, 'eed': __version__})}\n{text}"
            assert self._file is not None
            data = text.encode()
            while data:
                data = data[self._file.write(data) :]
            self._read_to[self._path] = self._file.tell()
        sync(self._path)
        if is_new:
            sync(self.root)

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                self._file.close()
                self._file = None


def _sync_below(root: Path, keys: set[str]) -> None:
    """The files, and every folder on the way to them."""
    parents = {key.rpartition("/")[0] for key in keys}
    folders = {str(up) for parent in parents for up in (parent, *PurePath(parent).parents)}
    paths = [f"{root}/{key}" for key in (*keys, *folders - {"", "."})]

    def sync_share(start: int) -> None:
        for path in paths[start::_SYNCS_AT_ONCE]:
            sync(path, flush_drive=False)

    if paths:
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
            list(pool.map(sync_share, range(min(len(paths), _SYNCS_AT_ONCE))))
        sync(root)
