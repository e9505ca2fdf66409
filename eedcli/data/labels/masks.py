"""Masks: their exact values, and the class that each value stands for."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from eedcli.data.decode import decode, is_deep, opened
from eedcli.data.labels.classes import ClassSet
from eedcli.data.tree import File
from eedcli.errors import BadFile, cause_of

IGNORE = -1
VOID = "void"
_COLOURED = 1 << 24  # Marks a value as a colour, so that black differs from id 0.
_MAX_PLAIN_CLASSES = 256


@dataclass(frozen=True)
class Table:
    title: str
    names: Mapping[int, str]
    own: Sequence[str]
    things: Sequence[str] = field(default=())
    """Classes with instances. Their pixels outside any instance are crowds."""


@cache
def named_table(title: str) -> Table:
    entry = yaml.safe_load(Path(__file__).with_name("tables.yaml").read_bytes())[title]
    names = dict(enumerate(entry["names"])) | {255: VOID}
    for name, colours in entry.get("colours", {}).items():
        if name in entry["names"]:
            names |= {_COLOURED | r << 16 | g << 8 | b: name for r, g, b in colours}
    own = entry.get("own") or [name for name in dict.fromkeys(entry["names"]) if name != VOID]
    return Table(title, names, own, entry.get("things", ()))


def ade20k_table(info: File | None) -> Table:
    """Named from the dataset's `objectInfo150.txt`; without that, by number."""
    rows = info.read().decode("utf-8-sig", "replace").strip().splitlines()[1:] if info else []
    own = [row.split("\t")[-1].strip() for row in rows] or [str(i) for i in range(1, 151)]
    return Table("ade20k", dict(enumerate([VOID, *own])), own)


def plain_table(masks: Iterable[File]) -> Table:
    """For masks of no known layout, each value is a class. Beside others than 0, 255 is void."""
    values: set[int] = set()
    for file in masks:
        values.update(distinct(read_values(file)).tolist())
        if len(values) > _MAX_PLAIN_CLASSES:
            raise BadFile(f"{file.key}: over {_MAX_PLAIN_CLASSES} values are no classes")
    names = {value: _spelled(value) for value in sorted(values)}
    if values - {0, 255}:
        names[255] = VOID
    return Table("masks", names, [name for name in names.values() if name != VOID])


def _spelled(value: int) -> str:
    return f"#{value - _COLOURED:06x}" if value >= _COLOURED else str(value)


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Sorting only the start of each run is many times faster than `np.unique` alone."""
    flat = values.ravel()
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))


def read_channels(file: File) -> NDArray[Any]:
    """H x W x C as stored: a palette's indices, and all of 16 bits."""
    try:
        data = file.read()
        with opened(io.BytesIO(data)) as image:
            if image.format == "JPEG":
                raise BadFile("a JPEG has lost a mask's exact values; save masks as PNG")
            if image.mode in ("P", "1", "L") or (image.mode == "I" and is_deep(image)):
                pixels = np.asarray(image)
                return (pixels.astype(np.uint8) if pixels.dtype == bool else pixels)[..., None]
        return decode(data).colour
    except (BadFile, OSError) as error:
        raise BadFile(f"{file.key}: {cause_of(error)}") from None


def read_values(file: File, table: Table | None = None) -> NDArray[Any]:
    """H x W: ids, or packed colours."""
    channels = read_channels(file)
    if channels.shape[2] == 1 or channels.dtype == np.uint16:
        return channels[..., 0]
    red, green, blue = np.moveaxis(channels, 2, 0)
    tag_in_red = table is not None and table.title.startswith("carla") and red.max() < 32
    if tag_in_red and not (green.any() or blue.any()):
        return red
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    if is_grey and table is not None and all(int(value) in table.names for value in distinct(red)):
        return red
    return _COLOURED | red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue


def classes_of(
    values: NDArray[Any], table: Table, classes: ClassSet, key: str
) -> NDArray[np.int16]:
    """Indices into `classes`, or IGNORE."""
    present = distinct(values)
    if unknown := [_spelled(value) for value in present.tolist() if value not in table.names]:
        raise BadFile(f"{key}: {table.title} has no label {', '.join(unknown[:5])}")
    indices = [classes.index(table.names[value]) for value in present.tolist()]
    lookup = np.array([IGNORE if index is None else index for index in indices], np.int16)
    if present[-1] >= _COLOURED:
        return lookup[np.searchsorted(present, values)]
    dense = np.zeros(int(present[-1]) + 1, np.int16)
    dense[present] = lookup
    return dense.take(values)
