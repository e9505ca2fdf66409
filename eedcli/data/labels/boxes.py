"""Box annotations. Boxes are in pixels from the top left corner: x0 <= x < x1, y0 <= y < y1."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

import yaml

from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, cause_of

ANY_CLASS = "DontCare"


class Box(NamedTuple):
    name: str
    x0: float
    y0: float
    x1: float
    y1: float
    crowd: bool = False
    """A region that is neither learned from nor scored."""
    area: float | None = None
    """Of the object itself, where the dataset gives it."""


@contextmanager
def _reading(file: File, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(f"{file.key}: {cause_of(error)}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        SyntaxError,
        yaml.YAMLError,
    ) as error:
        raise BadFile(f"{file.key}: not {what} ({type(error).__name__}: {error!s:.100})") from None


def _rows(file: File) -> list[list[str]]:
    return [line.split() for line in file.read().decode("utf-8-sig").splitlines() if line.strip()]


def _number(text: Any) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is no coordinate")
    return value


def read_voc(file: File) -> list[Box]:
    """VOC counts from 1 and includes both ends."""
    boxes = []
    with _reading(file, "a VOC annotation"):
        for item in ElementTree.fromstring(file.read()).findall("object"):
            sides = (item.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
            x0, y0, x1, y1 = map(_number, sides)
            difficult = item.findtext("difficult", "").strip() == "1"
            name = item.findtext("name").strip()  # type: ignore[union-attr]
            boxes.append(Box(name, max(0, x0 - 1), max(0, y0 - 1), x1, y1, difficult))
    return boxes


def read_kitti(file: File) -> list[Box]:
    boxes = []
    with _reading(file, "a KITTI label"):
        for row in _rows(file):
            x0, y0, x1, y1 = map(_number, row[4:8])
            boxes.append(Box(row[0], x0, y0, x1, y1, crowd=row[0] == ANY_CLASS))
    return boxes


def read_yolo(file: File, names: Sequence[str] | None, width: int, height: int) -> list[Box]:
    boxes = []
    with _reading(file, "a YOLO label"):
        for label, *texts in _rows(file):
            index, numbers = int(float(label)), list(map(_number, texts))
            if index < 0 or (names is not None and index >= len(names)):
                raise ValueError(f"class {label} is not in the dataset's list of names")
            if len(numbers) >= 6 and len(numbers) % 2 == 0:  # a polygon
                xs, ys = numbers[::2], numbers[1::2]
            else:
                x, y, w, h = numbers[:4]
                xs, ys = [x - w / 2, x + w / 2], [y - h / 2, y + h / 2]
            if max(xs + ys) > 2:
                raise ValueError("coordinates should be shares of the image's size, not pixels")
            name = str(index) if names is None else names[index]
            corners = min(xs) * width, min(ys) * height, max(xs) * width, max(ys) * height
            boxes.append(Box(name, *corners))
    return boxes


def read_yolo_names(file: File) -> list[str] | None:
    with _reading(file, "a list of YOLO classes"):
        if split_key(file.key)[2] not in (".yaml", ".yml"):
            return [" ".join(row) for row in _rows(file)]
        # As plain text, so that a class called `no` or `007` keeps its name.
        values = yaml.load(file.read(), yaml.BaseLoader)
        names = values.get("names") if isinstance(values, dict) else None
        if isinstance(names, dict):
            return [names[str(index)] for index in range(len(names))]
        return names if isinstance(names, list) else None


@dataclass(frozen=True)
class Coco:
    names: list[str]
    boxes: dict[str, list[Box]]
    """By the image's stem."""


def read_coco(file: File) -> Coco:
    def without_outlines(item: dict[str, Any]) -> dict[str, Any]:
        item.pop("segmentation", None)  # nine tenths of the memory
        return item

    with _reading(file, "COCO annotations"):
        data = json.loads(file.read(), object_hook=without_outlines)
        names = {item["id"]: item["name"] for item in data["categories"]}
        stems = {item["id"]: split_key(item["file_name"])[1] for item in data["images"]}
        boxes: dict[str, list[Box]] = {stem: [] for stem in stems.values()}
        for item in data["annotations"]:
            x, y, width, height = map(_number, item["bbox"])
            name, crowd = names[item["category_id"]], bool(item.get("iscrowd"))
            box = Box(name, x, y, x + width, y + height, crowd, item.get("area"))
            boxes[stems[item["image_id"]]].append(box)
    return Coco([names[number] for number in sorted(names)], boxes)


def read_vkitti(boxes: File, info: File) -> dict[tuple[int, int], list[Box]]:
    """By frame and camera. The columns are left, right, top, bottom, and include both ends."""
    with _reading(info, "Virtual KITTI's info.txt"):
        names = {row[0]: row[1] for row in _rows(info)[1:]}
    found = defaultdict(list)
    with _reading(boxes, "Virtual KITTI's bbox.txt"):
        for frame, camera, track, *rest in _rows(boxes)[1:]:
            left, right, top, bottom = map(_number, rest[:4])
            found[int(frame), int(camera)].append(
                Box(names[track], left, top, right + 1, bottom + 1)
            )
    return dict(found)
