"""Lists and tables with a photograph in each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from eedcli.data.images.encode import IMAGE_SUFFIXES
from eedcli.data.text import is_number, read_rows, reading
from eedcli.data.tree import File, split_key

SUFFIXES = (".txt", ".csv", ".tsv", ".lst", ".list", ".flist")
_PROBED_ROWS, _TITLE_ROWS = 400, 6
_NAME_THEN_REST = re.compile(
    rf"(.+?(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))}))\s+(.*)", re.IGNORECASE
)
_NAME_HEADING = re.compile(r"file|im(age|g)|name|path|id\b|_id")


class Find(Protocol):
    def __call__(self, name: str, source: str, split: str | None = None) -> list[File]: ...


@dataclass(frozen=True)
class Listing:
    file: File
    header: list[str]
    """Empty if it has none."""
    rows: list[list[str]]
    column: int | None
    """Of the photographs. None if no row names one."""

    def index(self, pattern: str) -> list[int]:
        """The columns with such a heading."""
        found = (re.fullmatch(pattern, heading, re.IGNORECASE) for heading in self.header)
        return [index for index, fits in enumerate(found) if fits and index != self.column]

    def named(self, heading: str) -> int | None:
        """The column that a user means by its heading, or by its number from 1."""
        if heading in self.header:
            return self.header.index(heading)
        width = min(map(len, self.rows), default=0)
        return int(heading) - 1 if heading.isdecimal() and 0 < int(heading) <= width else None

    def entries(self, find: Find, split: str | None) -> Iterator[tuple[list[File], list[str]]]:
        """Each row that names a photograph, with all that it may mean."""
        for row in self.rows if self.column is not None else ():
            name = row[self.column] if self.column is not None and self.column < len(row) else ""
            if photos := find(name, self.file.key, split):
                yield photos, row


def read_listing(file: File, find: Find, heading: str | None = None) -> Listing:
    """`heading` is that of the photographs' column, where the user has named it."""
    with reading(file, "a list or a table"):
        rows = read_rows(file)
    if all(len(row) == 1 for row in rows[:_PROBED_ROWS]):
        rows = [[line] if find(line, file.key) else _between_spaces(line) for line, *_ in rows]
    probed = rows[:: max(1, len(rows) // _PROBED_ROWS)] if len(rows) > 50 * _PROBED_ROWS else rows
    header = _header(rows, find, file)
    rows = rows[rows.index(header) + 1 :] if header else rows

    def evidence(column: int) -> tuple[bool, bool, int]:
        """A column of class numbers also names photographs, where those are called 0.jpg."""
        cells = [row[column] for row in probed if column < len(row)]
        found = {cell for cell in cells if find(cell, file.key)}
        with_suffix = any(split_key(cell)[2] in IMAGE_SUFFIXES for cell in cells)
        named = column < len(header) and bool(_NAME_HEADING.search(header[column].lower()))
        return with_suffix, bool(found) and named, len(found)

    if heading is not None:
        return Listing(file, header, rows, Listing(file, header, rows, None).named(heading))
    columns = {i: evidence(i) for i in range(min(8, max(map(len, probed), default=0)))}
    matching = [i for i in columns if columns[i][2]]
    best = max(matching, key=columns.__getitem__, default=None)
    if best is not None and not columns[best][0] and any(found[0] for found in columns.values()):
        best = None  # Its names are those of other photographs.
    return Listing(file, header, rows, best)


def _between_spaces(line: str) -> list[str]:
    found = _NAME_THEN_REST.fullmatch(line)
    if found and not (len(first := found[1].split()) > 1 and first[0].isdecimal()):
        return [found[1], *found[2].split()]
    return line.split()


def _header(rows: list[list[str]], find: Find, file: File) -> list[str]:
    """A title may stand above it."""
    width = len(rows[-1]) if rows else 0
    for row in rows[:_TITLE_ROWS]:
        has_image = any(split_key(cell)[2] in IMAGE_SUFFIXES for cell in row)
        if has_image or any(find(cell, file.key) for cell in row[:2]):
            break
        filled = list(filter(None, row))
        if len(row) >= width and len(filled) >= min(2, width) and not is_number(filled[0]):
            return row if any(_NAME_HEADING.search(cell.lower()) for cell in row) else []
    return []
