"""Pascal VOC: an XML file for each photograph. It counts from 1 and includes both ends."""

from collections.abc import Iterator, Sequence
from functools import partial
from xml.etree import ElementTree

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects, recorded_size, sidecars
from eedcli.data.text import number, reading
from eedcli.data.tree import File


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    def fits(start: bytes) -> bool:
        text = start.replace(b"\0", b"").replace(b"<annotations", b"")
        return certain or b"<annotation" in text or b"<bndbox" in text

    for photos, file in sidecars(dataset, files, ".xml", fits):
        yield Annotation(photos, (file,), partial(read, file))


def read(file: File) -> Objects:
    boxes = []
    with reading(file, "a VOC annotation"):
        root = ElementTree.fromstring(file.read())
        for item in root.findall("object"):
            sides = (item.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
            x0, y0, x1, y1 = map(number, sides)
            if not (name := item.findtext("name", "").strip()):
                raise ValueError("an object has no name")
            difficult = item.findtext("difficult", "").strip() == "1"
            boxes.append(Box(name, max(0, x0 - 1), max(0, y0 - 1), x1, y1, difficult))
    return Objects(boxes, recorded_size(root.findtext("size/height"), root.findtext("size/width")))
