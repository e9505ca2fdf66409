"""What a dataset command must supply to the pipeline."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.picture import Picture
from eedcli.data.tree import File
from eedcli.run.options import Options


@dataclass(frozen=True, slots=True)
class Sample:
    """A photograph and the other files that its outputs depend on. No pixels."""

    photo: File
    companions: tuple[File, ...] = ()


@dataclass(frozen=True)
class Loaded:
    sample: Sample
    picture: Picture
    seed: int


@dataclass(frozen=True)
class Output:
    source: Loaded
    content: Picture | bytes
    variant: str = ""
    key: str | None = None
    """Where it goes. None is the photograph's own place."""
    notes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Context:
    device: str
    threads: int
    variants: frozenset[str]
    """Those that are still needed."""
    progress: Callable[[float], None]
    """Takes each share of the batch as it is done, and raises when the run is stopping."""


@dataclass(frozen=True)
class Division:
    samples: list[Sample]
    carried: list[File]
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by key."""
    moved: dict[str, list[str]] = field(default_factory=dict)
    """The labels that are transformed along with each photograph, and share its fate."""


class Operation(ABC):
    command: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raised when the same settings give other pictures, so that no duplicate mixes both."""
    seeded: ClassVar[bool] = True
    uses_device: ClassVar[bool] = True
    same_tree: ClassVar[bool] = True
    varies: ClassVar[str | None] = None
    """The setting in which its variants differ."""
    needs_dataset = False

    @abstractmethod
    def variants(self) -> dict[str, dict[str, Any]]:
        """The settings of each duplicate, by its folder in DST. The only one has the name ""."""

    def divide(self, dataset: Dataset, options: Options) -> Division:
        """What to operate on and what to carry over. Called first, unless SRC is one image."""
        return Division([Sample(photo) for photo in dataset.photos], dataset.others)

    def index(self, notes: Mapping[str, Mapping[str, Any]]) -> dict[str, bytes]:
        """Files about the whole duplicate, from the notes on each photograph."""
        return {}

    @abstractmethod
    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterable[Output]:
        """The pictures of a batch have one shape, dtype and white."""


def seed_for(run_seed: int, key: str) -> int:
    """The same for a sample whatever the order, batch or shard."""
    return int.from_bytes(hashlib.sha256(os.fsencode(f"{run_seed}/{key}")).digest()[:7])
