"""COCO: one JSON file for many photographs, known by its keys."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import split_within
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects, recorded_size
from eedcli.data.text import number, reading
from eedcli.data.tree import File

_KEYS = (b'"images"', b'"file_name"', b'"categories"', b'"bbox"')
_NAMED_SO = re.compile(r"instances|coco")


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    for file in files:
        if file.suffix == ".json" and (record := _parsed(file)):
            with reading(file, "COCO annotations"):
                yield from list(_annotations(dataset, file, record))


def _without_outlines(item: dict[str, Any]) -> dict[str, Any]:
    item.pop("segmentation", None)  # nine tenths of the memory
    return item


def _parsed(file: File) -> dict[str, Any] | None:
    """None for other JSON, such as captions. A file that was cut short still has some keys."""
    with reading(file, "COCO annotations"):
        data = file.read()
        text = data.replace(b"\0", b"") if b"\0" in data[:4] else data  # UTF-16 or UTF-32
        keys = sum(key in text for key in _KEYS)
        if keys < 2 and not _NAMED_SO.search(file.stem):
            return None
        record = json.loads(data, object_hook=_without_outlines)
        if not isinstance(record, dict) or not record.keys() >= {"images", "annotations"}:
            return None
        others = {"caption", "segments_info"}
        return None if any(others & set(item) for item in record["annotations"][:1]) else record


def _annotations(dataset: Dataset, file: File, record: dict[str, Any]) -> Iterator[Annotation]:
    # Some tools store numbers as text.
    names = {int(_id(item["id"])): _name(item["name"]) for item in record["categories"]}
    in_order = list(dict.fromkeys(names[key] for key in sorted(names)))
    boxes: dict[str, list[Box]] = {_id(image["id"]): [] for image in record["images"]}
    if len(boxes) < len(record["images"]):
        raise ValueError("two images have the same id")
    for item in record["annotations"]:
        x, y, width, height = map(number, item["bbox"])
        crowd = str(item.get("iscrowd")).lower() in ("1", "1.0", "true")
        area = None if item.get("area") in (None, "") else number(item["area"])
        box = Box(names[int(_id(item["category_id"]))], x, y, x + width, y + height, crowd, area)
        boxes.get(_id(item["image_id"]), []).append(box)
    split = split_within(file.stem)[0]
    yield Annotation((), (file,), partial(Objects, ()), split=split)
    for image in record["images"]:
        if photos := dataset.find(image["file_name"], file.key, split, strictly=True):
            size = recorded_size(image.get("height"), image.get("width"))
            objects = partial(Objects, boxes[_id(image["id"])], size)
            yield Annotation(photos, (file,), objects, in_order, split)


def _id(value: object) -> str:
    return str(value).removesuffix(".0")


def _name(name: object) -> str:
    if not isinstance(name, str | int):
        raise ValueError("a category's name is no text")
    return str(name)
