"""Writing so that a file under its final name is always whole, and survives a crash."""

import csv
import errno
import fcntl
import hashlib
import io
import json
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from eedcli.errors import UsageError, cause_of, some

StrPath = str | os.PathLike[str]

VERSION = 1
LITTER = {".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", "lost+found", "__pycache__"}
RECORD_PREFIX = ".eed"
PART_PREFIX = ".eed-part-"
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM)
"""What is answered for a folder on some network and FUSE file systems, or one not to be read."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eed")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: StrPath) -> str:
    """`hashlib.file_digest` clears a buffer for each file, which takes longer than a small one."""
    sha256, descriptor = hashlib.sha256(), os.open(path, os.O_RDONLY)
    try:
        while block := os.read(descriptor, 1 << 16):
            sha256.update(block)
    finally:
        os.close(descriptor)
    return sha256.hexdigest()


def fingerprint(facts: Iterable[str]) -> str:
    return digest(os.fsencode("\0".join(facts)))


def check_version(record: Mapping[str, Any], path: StrPath) -> None:
    """Every format is at version 1."""
    if str(version := record.get("version", VERSION)) != str(VERSION):
        raise UsageError(f"{path} has version {version!r}, of a newer eed. Upgrade eed.")


def write_record(path: Path, record: Mapping[str, Any], *, replace: bool = True) -> None:
    text = json.dumps({"version": VERSION, **record}, indent=2)
    write_whole(path, f"{text}\n".encode(), replace=replace)


@contextmanager
def reading_record(path: Path, cure: str) -> Iterator[dict[str, Any]]:
    """Whatever it turns out to lack while it is being read means that it is damaged."""
    try:
        check_version(record := json.loads(path.read_bytes()), path)
        yield record
    except (FileNotFoundError, NotADirectoryError, UsageError):
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {cause_of(error)}.") from None
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise UsageError(f"{path} is damaged. {cure}") from None


def part_tag(owner: str) -> str:
    """How the names of unfinished files begin, so that a later run can tell whose they are."""
    return f"{PART_PREFIX}{zlib.crc32(os.fsencode(owner)):08x}"


@contextmanager
def part_file(folder: StrPath, owner: str) -> Iterator[str]:
    """An unused hidden name in `folder`. Whatever is still there afterwards is removed."""
    part = f"{folder}/{part_tag(owner)}-{secrets.token_hex(6)}"
    try:
        yield part
    finally:
        with suppress(FileNotFoundError):
            os.unlink(part)


def sync(path: StrPath, *, flush_drive: bool = True) -> None:
    """Wait until a file's content, or a folder's names, are on disk. What is gone needs nothing.

    On macOS they only reach the drive's cache. Flushing that is slow, and once serves for many.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if flush_drive and hasattr(fcntl, "F_FULLFSYNC"):
                with suppress(OSError):  # Network drives refuse it.
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.ENOENT, *_CANNOT_SYNC):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def write_whole(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Without `replace`, the first of several writers wins and the rest change nothing."""
    while True:
        with part_file(path.parent, path.name) as part:
            Path(part).write_bytes(data)
            sync(part)
            try:
                (os.replace if replace else _create)(part, path)
                break
            except FileNotFoundError:
                continue  # Another process took the part for a killed run's, and tidied it away.
    sync(path.parent)


def _create(part: str, path: Path) -> None:
    try:
        os.link(part, path)
    except OSError:  # It exists, or this file system has no hard links.
        if not path.exists():
            os.replace(part, path)


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Both are normalised and absolute."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def check_outside(out: Path, datasets: Iterable[StrPath]) -> None:
    for data in datasets:
        if within(os.path.realpath(out), os.path.realpath(data)):
            raise UsageError(f"--out {out} is inside the data {data}. Choose a place beside it.")


def require_own(folder: Path, marker: str, what: str, flag: str = "--out") -> None:
    """A folder is ours if it has the marker, or nothing but litter and unfinished files."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, and a {what} needs a folder.")
    # Listed first: whoever put files here wrote the marker before them.
    names = sorted(set(os.listdir(folder)) - LITTER) if folder.exists() else []
    foreign = [name for name in names if not name.startswith((PART_PREFIX, "._"))]
    if foreign and not (folder / marker).exists():
        raise UsageError(
            f"{folder} is not empty ({some(foreign, 3)}) and is no {what} of eed's. "
            f"Choose a new or empty {flag}."
        )


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spreadsheet_safe, row) for row in rows)
    return text.getvalue()


def _spreadsheet_safe(value: object) -> object:
    """A spreadsheet would run a CSV cell that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
