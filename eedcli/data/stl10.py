"""STL-10 packs its photographs into one file per split. Here they appear as an ImageFolder."""

import io
import math
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import Image

from eedcli.data.tree import File, Tree
from eedcli.errors import UsageError
from eedcli.files import digest

_SHAPE = (3, 96, 96)  # channel, column, row
_BYTES = math.prod(_SHAPE)
_PACKS = ("/train_X.bin", "/test_X.bin", "/unlabeled_X.bin")
_CLASSES = ("airplane", "bird", "car", "cat", "deer", "dog", "horse", "monkey", "ship", "truck")


@dataclass(frozen=True, slots=True)
class PackedImage(File):
    pack: str
    index: int

    def open(self) -> BinaryIO:
        planes = np.fromfile(self.pack, np.uint8, _BYTES, offset=self.index * _BYTES)
        file = io.BytesIO()
        Image.fromarray(planes.reshape(_SHAPE).T).save(file, "PNG", compress_level=0)
        file.seek(0)
        return file

    def digest(self) -> str:
        return digest(self.read())


def unpacked(tree: Tree) -> list[File]:
    packs = [file for file in tree.files if f"/{file.key}".endswith(_PACKS)]
    if not packs:
        return tree.files
    by_key = {file.key: file for file in tree.files}
    images = {image.key: image for pack in packs for image in _unpack(pack, by_key)}
    if clash := sorted(images.keys() & by_key.keys()):
        raise UsageError(f"{tree.root} holds STL-10 both packed and as {clash[0]}. Keep one.")
    tree.left_out |= {pack.key: "unpacked into images" for pack in packs}
    return [*(file for file in tree.files if file not in packs), *images.values()]


def _unpack(pack: File, files: dict[str, File]) -> Iterator[PackedImage]:
    split = pack.key.removesuffix("_X.bin")
    count, rest = divmod(pack.size, _BYTES)
    if rest:
        raise UsageError(f"{pack.path} is cut short: it is no whole number of STL-10 images.")
    classes = ["unlabeled"] * count
    if not split.endswith("unlabeled"):
        listed = files.get(posixpath.join(posixpath.dirname(split), "class_names.txt"))
        names = listed.read().decode("utf-8-sig", "replace").split() if listed else _CLASSES
        labels = files[key].read() if (key := f"{split}_y.bin") in files else b""
        if len(labels) != count or not all(1 <= label <= len(names) for label in labels):
            wanted = f"{count} labels from 1 to {len(names)}"
            raise UsageError(f"{pack.root}/{key} should hold {wanted}.")
        if any("/" in name or name.startswith(".") for name in names):
            raise UsageError(f"{pack.root}: class_names.txt has a name unfit for a folder.")
        classes = [names[label - 1] for label in labels]
    for index, name in enumerate(classes):
        key = f"{split}/{name}/{index:05}.png"
        yield PackedImage(pack.root, key, _BYTES, pack.mtime, pack.path, index)
