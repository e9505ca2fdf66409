"""Virtual KITTI 2: `bbox.txt` and `info.txt` for each scene."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects
from eedcli.data.text import number, read_lines, reading
from eedcli.data.tree import File

_FRAME = re.compile(r"(.*?)frames/rgb/Camera_(\d+)/\D*(\d+)\.\w+")


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    scenes = {f.key.removesuffix("bbox.txt"): f for f in files if f.key.endswith("bbox.txt")}
    infos = {file.key: file for file in dataset.with_suffix(".txt")} if scenes else {}
    read = cache(_read)
    for photo in dataset.samples if scenes else ():
        found = _FRAME.fullmatch(photo.key)
        if not found or (scene := found[1]) not in scenes:
            continue
        if info := infos.get(posixpath.join(scene, "info.txt")):
            boxes = read(scenes[scene], info)[int(found[3]), int(found[2])]
            yield Annotation([photo], (scenes[scene], info), partial(Objects, boxes))


def _read(boxes: File, info: File) -> dict[tuple[int, int], list[Box]]:
    """By frame and camera. The columns are left, right, top, bottom, and include both ends."""
    with reading(info, "Virtual KITTI's info.txt"):
        names = {row[0]: row[1] for row in map(str.split, read_lines(info)[1:])}
    found = defaultdict(list)
    with reading(boxes, "Virtual KITTI's bbox.txt"):
        for frame, camera, track, *rest in map(str.split, read_lines(boxes)[1:]):
            left, right, top, bottom = map(number, rest[:4])
            box = Box(names[track], left, top, right + 1, bottom + 1)
            found[int(frame), int(camera)].append(box)
    return found
