"""`.eed-journal-*.jsonl`: what became of each file.

Every process appends to a journal of its own and reads all of them, so no lock is needed. A new
journal is numbered above all that its writer has seen, and later entries replace earlier ones.
That orders them without trusting the nodes' clocks.
"""

import json
import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from eedcli import __version__
from eedcli.data.tree import File
from eedcli.files import VERSION, check_version

_PREFIX = ".eed-journal-"
TRANSFORMED, CARRIED, INDEX = "transformed", "carried", "index"
LEADS_TO = "leads_to"
"""A note on a carried index: the folder that its paths were pointed at, if any were."""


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

    def append(self, entry: Entry) -> None:
        with self._lock:
            text = f"{json.dumps(entry)}\n"
            if self._file is None:
                last = max((int(p.name[len(_PREFIX) :][:6]) for p in self._paths()), default=0)
                self._path = self.root / f"{_PREFIX}{last + 1:06}-{secrets.token_hex(6)}.jsonl"
                self._file = self._path.open("xb", buffering=0)
                text = f"{json.dumps({'version': VERSION, 'eed': __version__})}\n{text}"
            data = text.encode()
            while data:
                data = data[self._file.write(data) :]
            self._read_to[self._path] = self._file.tell()
            self.entries[entry.key] = entry

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                self._file.close()
                self._file = None
