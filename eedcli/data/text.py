"""A dataset's text files. Whatever is wrong with one becomes a message that names it."""

import csv
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from eedcli.data.tree import File
from eedcli.errors import BadFile, EedError, cause_of
from eedcli.presets import shallow_events

MAX_YAML_BYTES = 4_000_000
MAX_YAML_NESTING = 32
MAX_TEXT_BYTES = 2_000_000_000

_ODD = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, ArithmeticError)


@contextmanager
def reading(file: File, what: str) -> Iterator[None]:
    try:
        if file.size > MAX_TEXT_BYTES:
            raise ValueError(f"larger than the limit of {MAX_TEXT_BYTES:,} bytes")
        yield
    except EedError:
        raise
    except OSError as error:
        raise BadFile(f"{file.key}: {cause_of(error)}") from None
    except RecursionError:
        raise BadFile(f"{file.key}: not {what} (it is nested too deeply)") from None
    except (*_ODD, yaml.YAMLError, csv.Error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise BadFile(f"{file.key}: not {what} ({cause:.120})") from None


def read_text(file: File) -> str:
    """Names that are no UTF-8 come out as the file system gives them."""
    text = file.read().decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise ValueError("it is not in UTF-8; save it so")
    return text


def read_lines(file: File) -> list[str]:
    return [line for line in map(str.strip, read_text(file).splitlines()) if line]


def read_rows(file: File) -> list[list[str]]:
    """A table's cells, between tabs, semicolons or commas. Without those, a line is one cell."""
    text = read_text(file)
    lines = [line for line in text[:20_000].splitlines() if line.strip()]
    fits = (mark for mark in "\t;," if sum(mark in line for line in lines) > len(lines) / 2)
    if (delimiter := next(fits, None)) is None:
        return [[line.strip('"')] for line in map(str.strip, text.splitlines()) if line]
    csv.field_size_limit(MAX_TEXT_BYTES)
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return [cells for row in rows if any(cells := [cell.strip() for cell in row])]


def yaml_events(text: str | bytes) -> list[yaml.Event]:
    if len(text) > MAX_YAML_BYTES:
        raise ValueError(f"larger than the limit of {MAX_YAML_BYTES:,} bytes")
    too_deep = f"it nests more than {MAX_YAML_NESTING} levels deep"
    return list(shallow_events(text, MAX_YAML_NESTING, too_deep))


def read_yaml(file: File) -> Any:
    """With every value as text, so that a class called `no` or `007` keeps its name."""
    data = file.read()
    yaml_events(data)  # for its limits
    return yaml.load(data, yaml.BaseLoader)


def number(text: Any) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is no coordinate")
    return value


def is_number(text: str) -> bool:
    try:
        number(text)
    except ValueError:
        return False
    return True
