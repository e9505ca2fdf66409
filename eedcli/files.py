"""Writing so that a file under its final name is always whole."""

import csv
import hashlib
import io
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eedcli.errors import UsageError

StrPath = str | os.PathLike[str]

RECORD_PREFIX = ".eed"
PART_PREFIX = ".eed-part-"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


def write_whole(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Without `replace`, the first of several writers wins and the rest change nothing."""
    while True:
        with part_file(path.parent, path.name) as part:
            Path(part).write_bytes(data)
            try:
                (os.replace if replace else _create)(part, path)
                return
            except FileNotFoundError:
                continue  # Another process took the part for a killed run's, and tidied it away.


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


def has_content(folder: Path) -> bool:
    """Besides what another process is writing, or a killed one left."""
    return any(not path.name.startswith(PART_PREFIX) for path in folder.glob("*"))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spreadsheet_safe, row) for row in rows)
    return text.getvalue()


def _spreadsheet_safe(value: object) -> object:
    """A spreadsheet would run a CSV cell that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
