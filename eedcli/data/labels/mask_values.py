"""A mask's exact values, and the class that each stands for."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from eedcli.data.images.decode import decode, is_deep, opened, orientation_of
from eedcli.data.images.orientation import UPRIGHT, upright
from eedcli.data.labels.class_files import COLOURED
from eedcli.data.labels.classes import ClassSet
from eedcli.data.tree import File
from eedcli.errors import BadFile, cause_of

IGNORE = -1
VOID = "void"
WHITE = 255
_GREY = 0x010101
_JPEG_CHROMA = 8


@dataclass(frozen=True)
class Legend:
    """What the values of a dataset's masks stand for."""

    title: str
    names: Mapping[int, str]
    own: Sequence[str]
    things: Sequence[str] = ()
    """Classes with instances. Their pixels outside any instance are crowds."""
    two_valued: bool = False
    """Whatever is shown darker than mid-grey is 0, and the rest 255."""
    first_instance: int = 1

    @staticmethod
    def of(title: str, names: Mapping[int, str], *, two_valued: bool = False) -> "Legend":
        own = [name for name in dict.fromkeys(names.values()) if name != VOID]
        return Legend(title, names, own, two_valued=two_valued)


@cache
def named_legend(title: str) -> Legend:
    entry = yaml.safe_load(Path(__file__).with_name("tables.yaml").read_bytes())[title]
    names = dict(enumerate(entry["names"])) | {WHITE: VOID}
    for name, colours in entry.get("colours", {}).items():
        if name in entry["names"]:
            names |= {COLOURED | int.from_bytes(bytes(colour)): name for colour in colours}
    extras = {key: entry[key] for key in ("own", "things", "first_instance") if key in entry}
    return replace(Legend.of(title, names), **extras)


def spelled(value: int) -> str:
    return f"#{value - COLOURED:06x}" if value >= COLOURED else str(value)


def as_colour(value: int) -> int:
    return value if value > WHITE else COLOURED | value * _GREY


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Sorting only the start of each run is many times faster than `np.unique` alone."""
    flat = values.ravel()
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))


def _packed(rgb: NDArray[Any]) -> NDArray[Any]:
    red, green, blue = (rgb[..., channel].astype(np.int32) for channel in range(3))
    return COLOURED | red << 16 | green << 8 | blue


@dataclass(frozen=True)
class Mask:
    key: str
    channels: NDArray[Any]
    """H x W x C, upright by its own tag: a palette's indices, and all of 16 bits."""
    palette: NDArray[Any] | None = None
    """The colour that each index shows."""
    lossy: bool = False

    @cached_property
    def values(self) -> NDArray[Any]:
        """H x W: ids, or packed colours. Grey counts as ids, however it is stored."""
        first = self.channels[..., 0]
        if self.channels.shape[2] == 1 or self.channels.dtype == np.uint16:
            return first
        if self.lossy:
            is_grey = np.ptp(self.channels, axis=2).max() <= _JPEG_CHROMA
        else:
            is_grey = all(np.array_equal(first, self.channels[..., i]) for i in (1, 2))
        return first if is_grey else _packed(self.channels)

    @cached_property
    def present(self) -> list[int]:
        return list(distinct(self.values).tolist())

    @cached_property
    def colours(self) -> list[int]:
        """That each of `present` shows."""
        if self.palette is None:
            return list(map(as_colour, self.present))
        return list(_packed(self.palette[self.present]).tolist())

    @property
    def shown_grey(self) -> NDArray[Any] | None:
        """None if it has colours, or more than 8 bits."""
        if any(colour < COLOURED or (colour - COLOURED) % _GREY for colour in self.colours):
            return None
        return self.values if self.palette is None else self.palette[:, 0].take(self.values)

    def named(self, legend: Legend) -> tuple[NDArray[Any], dict[int, str]]:
        """Its values, and the class of each that occurs."""
        if legend.two_valued:
            grey = self.shown_grey
            are_ids = self.palette is None and self.present == list(range(len(self.present)))
            if grey is None or (are_ids and not self.lossy and self.present[-1] < 64):
                grey = np.where((self.values != 0) & (self.values != COLOURED), WHITE, 0)
            values = np.where(grey > WHITE // 2, np.uint8(WHITE), np.uint8(0))
            return values, {value: legend.names[value] for value in distinct(values).tolist()}
        if self.lossy:
            raise BadFile(f"{self.key}: a JPEG has lost its classes' exact values; save it as PNG")
        if legend.title.startswith("carla") and (tags := self.red_tags) is not None:
            return Mask(self.key, tags[..., None]).named(legend)
        by_colour = [legend.names.get(colour) for colour in self.colours]
        by_id = [legend.names.get(value) for value in self.present]
        goes_by_colour = all(by_colour) and (self.palette is not None or not all(by_id))
        names = by_colour if goes_by_colour else by_id
        if unknown := [spelled(v) for v, name in zip(self.present, names, strict=True) if not name]:
            raise BadFile(f"{self.key}: {legend.title} has no label {', '.join(unknown[:5])}")
        return self.values, dict(zip(self.present, map(str, names), strict=True))

    @property
    def red_tags(self) -> NDArray[Any] | None:
        """CARLA's raw form."""
        is_raw = self.channels.shape[2] == 3 and not self.channels[..., 1:].any()
        return self.channels[..., 0] if is_raw and self.channels.max() < 32 else None

    def indices(self, legend: Legend, classes: ClassSet) -> NDArray[np.int16]:
        """Into `classes`, or IGNORE."""
        values, names = self.named(legend)
        present, found = list(names), map(classes.index, names.values())
        lookup = np.array([IGNORE if index is None else index for index in found], np.int16)
        if present[-1] >= COLOURED or present[0] < 0 or values.dtype.kind == "f":
            return lookup[np.searchsorted(present, values)]
        dense = np.zeros(present[-1] + 1, np.int16)
        dense[present] = lookup
        return dense.take(values)


def read_mask(file: File) -> Mask:
    try:
        data, palette = file.read(), None
        with opened(io.BytesIO(data)) as image:
            lossy, orientation = image.format in ("JPEG", "MPO"), orientation_of(image)
            as_is = image.mode in ("P", "1", "L", "F") or (image.mode == "I" and is_deep(image))
            # Pillow has turned a TIFF upright already.
            turn = UPRIGHT if as_is and image.format == "TIFF" else orientation
            if as_is:
                pixels = np.asarray(image)[..., None]
            if image.mode in ("P", "1"):
                shown = image.getpalette() if image.mode == "P" else [0] * 3 + [WHITE] * 3
                palette = np.array([*shown, *[0] * 768][:768], np.uint8).reshape(-1, 3)
        if not as_is:
            picture = decode(data)
            pixels = picture.colour
            if picture.alpha is not None and not np.ptp(pixels, axis=(0, 1)).any():
                pixels = picture.alpha[..., None] if np.ptp(picture.alpha) else pixels
        if pixels.dtype.kind == "f" and (pixels % 1 != 0).any():
            raise BadFile("its values are no whole numbers, and so no classes")
    except (BadFile, OSError) as error:
        raise BadFile(f"{file.key}: {cause_of(error)}") from None
    whole = {"b": np.uint8, "f": np.int32}.get(pixels.dtype.kind, pixels.dtype)
    return Mask(file.key, upright(pixels.astype(whole, copy=False), turn), palette, lossy)
