"""A user's own module as a model: py:module:function or py:file.py:function."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError, users_code
from eedcli.files import fingerprint
from eedcli.learning.evaluation.matching import is_placeholder
from eedcli.learning.evaluation.model import Model
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.processes import turn_off_tf32
from eedcli.learning.tasks import TASKS


def open_function(source: str, name: str) -> Model:
    place, _, function = name.rpartition(":")
    if not place:
        raise UsageError(f"{source} should be py:module:function or py:file.py:function.")
    is_file = place.endswith(".py") or os.sep in place
    sys.path.insert(0, os.getcwd())
    with (_from_file if is_file else _from_name)(source, place) as module:
        if not callable(make := getattr(module, function, None)):
            raise UsageError(f"{source}: {place} has no function {function}.")
        with users_code(source):
            network = make()
    turn_off_tf32()  # Training scripts often turn it on as they are imported.
    if not isinstance(network, nn.Module) or getattr(network, "kind", "classify") not in TASKS:
        raise UsageError(f"{source} should return a torch module, of the kind {'|'.join(TASKS)}.")
    classes = getattr(network, "classes", None)
    names = [] if classes is None else list(map(str, classes))
    return Model(
        *(source, source, source),
        load=lambda: _UserNetwork(source, network, names),
        task=TASKS.get(getattr(network, "kind", "")),
        classes=ClassSet.of(names) if names else None,
        preprocessing=Preprocessing(
            getattr(network, "size", 224), getattr(network, "crop_share", None)
        ),
    )


@contextmanager
def _from_name(source: str, name: str) -> Iterator[ModuleType]:
    module = None
    with users_code(source):
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):  # It is there, and lacks another.
                raise
    if module is None:
        raise UsageError(f"{source}: there is no module {name}. Give the path of its file.")
    yield module


@contextmanager
def _from_file(source: str, file: str) -> Iterator[ModuleType]:
    """It can import its neighbours, as a script can. They are then forgotten, or the next file
    would be given these for its own of the same names."""
    path = Path(os.path.realpath(os.path.expanduser(file)))
    spec = importlib.util.spec_from_file_location(f"model_{fingerprint([str(path)])[:8]}", path)
    if not (path.is_file() and spec and spec.loader):
        raise UsageError(f"{source}: {file} is no Python file.")
    before = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with users_code(source):
        spec.loader.exec_module(module)
    yield module
    new = sys.modules.keys() - before - {spec.name}
    neighbours = {name for name in new if "." not in name and _folder_of(name) == path.parent}
    for name in new:
        if name.partition(".")[0] in neighbours:
            del sys.modules[name]


def _folder_of(module: str) -> Path | None:
    spec = getattr(sys.modules[module], "__spec__", None)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place).parent if place else None


class _UserNetwork(nn.Module):
    """Keeps the traceback of its errors, and counts a detector's distinct classes from 1.

    Torchvision's lists of classes begin with the background, and repeat "N/A" for unused labels.
    """

    def __init__(self, source: str, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.source, self.network = source, network
        places = {name: place for place, name in enumerate(dict.fromkeys(names), 1)}
        first = 0 if names and is_placeholder(names[0]) else 1
        self.labels = {label: places[name] for label, name in enumerate(names, first)}

    def forward(self, images: Any) -> Any:
        with users_code(self.source):
            outputs = self.network(images)
        if self.labels and isinstance(images, list):  # as only detectors are given
            return list(map(self._renumbered, outputs))
        return outputs

    def _renumbered(self, found: dict[str, Any]) -> dict[str, Any]:
        """Labels without a name become 0, which detection refuses."""
        labels = [self.labels.get(label, 0) for label in found["labels"].tolist()]
        return {**found, "labels": found["labels"].new_tensor(labels)}
