"""KITTI: a text file for each photograph, with a name and then numbers in each row."""

from collections.abc import Iterator, Sequence
from functools import partial

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.labels.formats.annotation import ANY_CLASS, Annotation, Box, Objects, sidecars
from eedcli.data.text import is_number, number, read_lines, reading
from eedcli.data.tree import File


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    def fits(start: bytes) -> bool:
        name, *numbers = start.decode(errors="replace").strip().partition("\n")[0].split() or [""]
        is_row = len(numbers) in (14, 15) and all(map(is_number, numbers))
        return certain or (is_row and not is_number(name) and not name.endswith(":"))

    for photos, file in sidecars(dataset, files, ".txt", fits):
        yield Annotation(photos, (file,), partial(read, file))


def read(file: File) -> Objects:
    boxes = []
    with reading(file, "a KITTI label"):
        for row in map(str.split, read_lines(file)):
            x0, y0, x1, y1 = map(number, row[4:8])
            boxes.append(Box(row[0], x0, y0, x1, y1, crowd=row[0] == ANY_CLASS))
    return Objects(boxes)
