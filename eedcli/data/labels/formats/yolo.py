"""YOLO and Darknet: a text file for each photograph, in shares of its sides. A row is a class, and
then a box, a box with keypoints, or the corners of a polygon or of an oriented box."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.ultralytics import data_files
from eedcli.data.labels.class_files import ClassFiles, ClassNames, is_class_file
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects, sidecars
from eedcli.data.text import is_number, number, read_lines, reading
from eedcli.data.tree import File

_LARGEST_SHARE = 2  # Boxes may hang over the edge.


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    def fits(start: bytes) -> bool | None:
        row = start.decode(errors="replace").strip().partition("\n")[0].split()
        if certain or not row:
            return certain or None
        numeric = len(row) >= 5 and all(map(is_number, row))
        return numeric and max(map(float, row[1:5])) <= _LARGEST_SHARE

    files = [file for file in files if not is_class_file(file.key)]
    found = list(sidecars(dataset, files, ".txt", fits))
    if not any(file.size for _, file in found):
        return
    class_files = ClassFiles(dataset, with_yaml=True)
    declared = cache(lambda folder: class_files.of([folder]))
    keypoints = max((own.keypoints for own in data_files(dataset)), default=0)
    for photos, file in found:
        names = declared(file.folder)
        sources = (file, names.file) if names and names.file else (file,)
        read_it = partial(read, file, names, keypoints)
        yield Annotation(photos, sources, read_it, names.names if names else ())


def read(file: File, names: ClassNames | None, keypoints: int) -> Objects:
    boxes = []
    with reading(file, "a YOLO label"):
        for label, *texts in map(str.split, read_lines(file)):
            index, numbers = number(label), list(map(number, texts))
            if index < 0 or index % 1 or (names and index not in names.by_value):
                raise ValueError(f"class {label} is not in the dataset's list of names")
            if _is_box(numbers, keypoints):
                x, y, w, h = numbers[:4]
                xs, ys = [x - w / 2, x + w / 2], [y - h / 2, y + h / 2]
            else:
                xs, ys = numbers[::2], numbers[1::2]
            if max(xs + ys) > _LARGEST_SHARE:
                raise ValueError("coordinates should be shares of the image's size, not pixels")
            name = names.by_value[int(index)] if names else str(int(index))
            boxes.append(Box(name, min(xs), min(ys), max(xs), max(ys)))
    return Objects(boxes, in_shares=True)


def _is_box(numbers: list[float], keypoints: int) -> bool:
    count = len(numbers)
    if count in (4, 5, 4 + keypoints):  # The fifth is a confidence.
        return True
    # Undeclared keypoints show by their third number, which says whether they are visible.
    flags = set(numbers[6::3])
    if count > 4 and (count - 4) % 3 == 0 and flags <= {0, 1, 2} and (2 in flags or count % 2):
        return True
    if keypoints or count < 6 or count % 2:
        raise ValueError(f"a row has {count} numbers after its class")
    return False
