"""What an evaluation needs to know of a model, wherever it comes from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import nn

from eedcli.data.labels.classes import ClassSet
from eedcli.learning.identity import SampleIds
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks.task import Task


@dataclass(eq=False)
class Model:
    source: str
    """As the user named it."""
    label: str
    group: str
    """Models that differ only in their seed share it."""
    load: Callable[[], nn.Module] | None = None
    saved: Path | None = None
    task: Task | None = None
    classes: ClassSet | None = None
    """This and the task are None where the data must tell."""
    classes_chosen: bool = False
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    seed: int | None = None
    architecture: str | None = None
    schedule: str | None = None
    is_smoke: bool = False
    caveats: list[str] = field(default_factory=list)
    trained_on: SampleIds | None = None
    trained_on_names: list[str] = field(default_factory=list)
    """For a run without a record of its samples."""
    sha256: str | None = None

    def take_network(self, device: torch.device) -> nn.Module | None:
        """Once only, so that nothing keeps it alive after its evaluations."""
        load, self.load = self.load, None
        if load is None:
            return None
        network: Any = load().eval().requires_grad_(False)
        return network.to(device, memory_format=torch.channels_last)


@cache
def imagenet() -> ClassSet:
    from timm.data import ImageNetInfo

    return ClassSet.of(ImageNetInfo().label_names())
