"""Masks that another framework has predicted."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from eedcli.data.discovery.dataset import open_files
from eedcli.data.discovery.names import identity
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.mask_values import VOID, Legend, read_mask
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, EedError
from eedcli.learning.data import DataSplit


class SavedPredictions:
    """Values are indices into the classes, or the dataset's own ids in files named `*labelIds`."""

    def __init__(self, folder: Path, data: DataSplit, classes: ClassSet) -> None:
        self.folder = folder / data.name if (folder / data.name).is_dir() else folder
        self.data, self.classes = data, classes
        names = dict(enumerate(classes.names)) | {255: VOID}
        self.indices = Legend.of(f"a set of {len(classes.names)} classes", names)
        self.files: dict[str, list[File]] = defaultdict(list)
        for file in open_files(str(self.folder))[1]:
            if (parts := split_key(file.key))[2] == ".png":
                self.files[_name(parts[1])].append(file)

    def read(self, index: int, size: tuple[int, ...]) -> NDArray[Any]:
        photo = self.data.photos[index]
        folder, stem, _ = split_key(photo.key)
        found = self.files.get(_name(stem), [])
        if len(found) > 1:
            found = [file for file in found if f"/{folder}".endswith(f"/{split_key(file.key)[0]}")]
        if len(found) != 1:
            raise EedError(f"{self.folder} has no single prediction for {photo.key}.")
        has_ids = found[0].key.endswith("labelIds.png")
        legend = self.data.folder.targets.masks.legend if has_ids else self.indices
        try:
            mask = read_mask(found[0])
            if mask.values.shape != size:
                raise BadFile(f"{found[0].key} has another size than {photo.key}")
            return mask.indices(legend, self.classes)
        except BadFile as error:
            raise EedError(f"{self.folder}: {error}") from None


def _name(stem: str) -> str:
    return identity(re.sub(r"_(pred(iction)?|labelIds)(?![a-z])", "", stem))
