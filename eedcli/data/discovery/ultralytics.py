"""Ultralytics' `data.yaml`, which declares a dataset's splits, names and keypoints."""

from dataclasses import dataclass
from typing import Any

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import SPLITS
from eedcli.data.text import MAX_YAML_BYTES, read_yaml, reading
from eedcli.data.tree import File

_OWN_NAMES = ("data", "dataset")
_NONE = ("", "null", "~", "None")


@dataclass(frozen=True)
class DataFile:
    file: File
    names: list[str] | None
    splits: dict[str, list[str]]
    keypoints: int
    """How many numbers follow a box."""


def data_files(dataset: Dataset) -> list[DataFile]:
    """One called `data.yaml` puts aside the others in its folder, such as copied examples."""
    files = dataset.with_suffix(".yaml", ".yml")
    own = {f.folder for f in files if f.stem in _OWN_NAMES}
    candidates = (
        file
        for file in files
        if file.stem in _OWN_NAMES or (not own & {file.folder, ""} and _mentions_names(file))
    )
    return list(filter(None, map(read_data_file, candidates)))


def read_data_file(file: File) -> DataFile | None:
    with reading(file, "a YOLO dataset's YAML"):
        values = read_yaml(file)
        if not isinstance(values, dict) or not values.keys() & {"names", "nc"}:
            return None
        names = values.get("names")
        if isinstance(names, dict):
            names = [names[str(index)] for index in range(len(names))]
        paths = {s: [p for p in _texts(values.get(s, []), s) if p not in _NONE] for s in SPLITS}
        count, numbers = map(int, _texts(values.get("kpt_shape", ["0", "0"]), "kpt_shape"))
        names = _texts(names, "names") if names and not isinstance(names, str) else None
        return DataFile(file, names, {s: paths[s] for s in SPLITS if paths[s]}, count * numbers)


def _mentions_names(file: File) -> bool:
    return file.size < MAX_YAML_BYTES and b"\nnames:" in b"\n" + file.read().lstrip(b"\xef\xbb\xbf")


def _texts(value: Any, key: str) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f"`{key}` should hold plain text")
    return texts
