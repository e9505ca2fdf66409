"""The one reader of a dataset's targets, for `crop-classes`, `train` and `evaluate`."""

import posixpath
import re
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eedcli.data.dataset import Dataset
from eedcli.data.decode import opened
from eedcli.data.labels import boxes as formats
from eedcli.data.labels import masks
from eedcli.data.labels.boxes import ANY_CLASS, Box
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.masks import IGNORE, Table
from eedcli.data.labels.records import Record, list_records
from eedcli.data.labels.segments import extents, segment_extents
from eedcli.data.layouts import CARLA_VERSIONS, lineage
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, UsageError, some

Size = tuple[int, int]
"""Height and width."""

_YOLO_NAMES = re.compile(r"[^/]*\.(ya?ml|names)|(labels/)?classes\.txt")


class Targets:
    def __init__(self, dataset: Dataset, layout_flag: str | None = None) -> None:
        self.root, self._layout_flag = dataset.tree.root, layout_flag
        self.records = [record for record in list_records(dataset) if record.takes_labels]
        layouts = {record.layout for record in self.records}
        if len(layouts) != 1:
            names = some(sorted(layout.name for layout in layouts)) or "no labelled photographs"
            raise UsageError(f"{self.root} holds {names}. Name the folder of one dataset.")
        [self.layout] = layouts
        self._files = {file.key: file for file in dataset.others}
        self._lock = threading.Lock()
        self._parsed = cache(lambda read, *files: read(*files))
        self._yolo_names = cache(self._find_yolo_names)

    def _once(self, read: Callable[..., Any], *files: File) -> Any:
        """A file that labels many photographs is parsed by one thread, one time."""
        with self._lock:
            return self._parsed(read, *files)

    @cached_property
    def has_masks(self) -> bool:
        return any(record.mask for record in self.records)

    @cached_property
    def has_boxes(self) -> bool:
        return any(self.box_files(record) for record in self.records)

    @cached_property
    def table(self) -> Table:
        title = self.layout.table
        if title == "carla":
            if self._layout_flag not in CARLA_VERSIONS:
                raise UsageError(
                    f"{self.root} looks like CARLA, whose tags changed in 0.9.14. Give --layout "
                    f"{' or '.join(CARLA_VERSIONS)}, or --layout masks if it is something else."
                )
            title = self._layout_flag
        if self.layout.name == "gta5" and self._layout_flag != "gta5":
            first = next(filter(None, (record.mask for record in self.records)))
            with first.open() as stream, opened(stream) as image:
                if image.mode != "P":
                    raise UsageError(
                        f"{self.root} is laid out like GTA5, but its masks have no palette. Give "
                        "--layout gta5 if they hold Cityscapes' label ids, else --layout masks."
                    )
        if title == "ade20k":
            info = (f for key, f in self._files.items() if key.endswith("objectInfo150.txt"))
            return masks.ade20k_table(next(info, None))
        if title:
            return masks.named_table(title)
        return masks.plain_table(filter(None, (record.mask for record in self.records)))

    def mask(self, record: Record, classes: ClassSet, size: Size) -> NDArray[np.int16]:
        if (file := record.mask) is None:
            raise BadFile("it has no mask")
        values = _sized(masks.read_values(file, self.table), file, size)
        return masks.classes_of(values, self.table, classes, file.key)

    def objects(self, record: Record, classes: ClassSet, size: Size) -> Iterator[Box]:
        """A box around each instance, or each connected segment where there are none."""
        indices = self.mask(record, classes, size)
        if file := record.find(self.layout.instances):
            channels = _sized(masks.read_channels(file), file, size)
            numbers = channels[..., 1 if channels.shape[2] == 3 else 0].astype(np.int64)
            # Cityscapes numbers its instances from 1000, and has plain ids below that.
            numbered = (numbers >= (1000 if self.layout.name == "cityscapes" else 1)) & (
                indices >= 0
            )
            for value, extent in extents(np.where(numbered, numbers << 16 | indices, -1)).items():
                if value >= 0:
                    yield Box(classes.names[value & 0xFFFF], *extent)
            crowds = np.zeros(len(classes.names) + 1, bool)  # IGNORE takes the last place
            crowds[[i for name in self.table.things if (i := classes.index(name)) is not None]] = (
                True
            )
            indices = np.where(numbered | crowds.take(indices), IGNORE, indices)
        for index, extent in segment_extents(indices):
            yield Box(classes.names[index], *extent)

    def box_files(self, record: Record) -> tuple[File, ...]:
        """Everything that a record's boxes are read from. Empty if it has no annotation."""
        files: list[File | None]
        if self.layout.name == "coco":
            files = [self._coco_file(record.root, record.photo.key.split("/")[-2])]
        elif self.layout.name == "vkitti2":
            scene = posixpath.dirname(record.root)
            files = [self._files.get(posixpath.join(scene, n)) for n in ("bbox.txt", "info.txt")]
        elif self.layout.name == "yolo":  # No label file means background.
            found = (record.find(self.layout.boxes), self._yolo_names(record.root)[0])
            return tuple(filter(None, found))
        else:
            files = [record.find(self.layout.boxes)]
        return tuple(filter(None, files)) if all(files) else ()

    def boxes(self, record: Record, size: Size) -> list[Box]:
        files, stem = self.box_files(record), split_key(record.photo.key)[1]
        if self.layout.name == "yolo":
            file, names = record.find(self.layout.boxes), self._yolo_names(record.root)[1]
            return formats.read_yolo(file, names, size[1], size[0]) if file else []
        if not files:
            raise BadFile("it has no annotation")
        if self.layout.name == "coco":
            if (found := self._once(formats.read_coco, *files).boxes.get(stem)) is None:
                raise BadFile(f"{files[0].key} does not list it")
            return list(found)
        if self.layout.name == "vkitti2":
            if not (place := re.search(r"Camera_(\d+)/\D*(\d+)", record.photo.key)):
                raise BadFile("it is not named Camera_N/rgb_N")
            by_frame = self._once(formats.read_vkitti, *files)
            return list(by_frame.get((int(place[2]), int(place[1])), []))
        return (formats.read_kitti if self.layout.name == "kitti" else formats.read_voc)(*files)

    def box_names(self) -> list[str]:
        """The dataset's own classes of boxes."""
        annotated = [record for record in self.records if self.box_files(record)]
        if self.layout.name == "coco":
            return list(self._once(formats.read_coco, *self.box_files(annotated[0])).names)
        if self.layout.name == "yolo" and (names := self._yolo_names(annotated[0].root)[1]):
            return names
        found = set()
        for record in annotated:
            try:
                found |= {box.name for box in self.boxes(record, (1, 1))}
            except BadFile:
                continue  # It fails by name when its turn comes.
        return sorted(
            found - {ANY_CLASS}, key=lambda name: name.zfill(9) if name.isdecimal() else name
        )

    def _coco_file(self, root: str, folder: str) -> File | None:
        return self._files.get(posixpath.join(root, "annotations", f"instances_{folder}.json"))

    def _find_yolo_names(self, root: str) -> tuple[File | None, list[str] | None]:
        for folder in lineage(root):
            start = f"{folder}/" if folder else ""
            for key, file in self._files.items():
                is_list = key.startswith(start) and _YOLO_NAMES.fullmatch(key, len(start))
                if is_list and (names := formats.read_yolo_names(file)):
                    return file, names
        return None, None


def _sized(values: NDArray[Any], file: File, size: Size) -> NDArray[Any]:
    if values.shape[:2] != size:
        found, wanted = (f"{shape[1]}x{shape[0]}" for shape in (values.shape, size))
        raise BadFile(f"{file.key} is {found}, but its photograph is {wanted}")
    return values
