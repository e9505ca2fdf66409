"""labelme: a JSON file of shapes for each photograph. An object's box is around its shapes."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects, recorded_size, sidecars
from eedcli.data.text import number, reading
from eedcli.data.tree import File


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    for photos, file in sidecars(dataset, files, ".json", lambda start: b'"shapes"' in start):
        yield Annotation(photos, (file,), partial(read, file))


def read(file: File) -> Objects:
    objects: dict[tuple[str, object], list[tuple[float, float]]] = defaultdict(list)
    with reading(file, "a labelme annotation"):
        record = json.loads(file.read())
        for index, shape in enumerate(record["shapes"]):
            points = [(number(x), number(y)) for x, y in shape["points"]]
            if shape.get("shape_type") == "circle":
                (x, y), radius = points[0], math.dist(*points)
                points = [(x - radius, y - radius), (x + radius, y + radius)]
            if shape.get("shape_type") not in ("point", "points", "line", "linestrip"):
                group = shape.get("group_id")
                objects[str(shape["label"]), -1 - index if group is None else str(group)] += points
        boxes = []
        for (name, _), points in objects.items():
            xs, ys = zip(*points, strict=True)
            if name != "__ignore__":
                boxes.append(Box(name, min(xs), min(ys), max(xs), max(ys)))
        return Objects(boxes, recorded_size(record.get("imageHeight"), record.get("imageWidth")))
