"""What a dataset command must supply to the pipeline."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from eedcli import presets
from eedcli.data.images.picture import Picture
from eedcli.data.tree import File
from eedcli.devices import CPU
from eedcli.files import StrPath
from eedcli.methods.scale import Planes, from_planes, to_planes
from eedcli.settings import Settings

if TYPE_CHECKING:  # `eedcli.diffuse` need not load what reads datasets.
    from eedcli.data.discovery.dataset import Dataset
    from eedcli.pipeline.options import Options


BOTH = "both"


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
    device: str = CPU
    threads: int = 1
    variants: frozenset[str] | None = None
    """Those that are still needed, if not all."""
    progress: Callable[[float], None] = lambda share: None
    """Takes each share of the batch as it is done, and raises when the run is stopping."""


@dataclass(frozen=True)
class Division:
    samples: list[Sample]
    carried: list[File]
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by key."""
    moved: dict[str, list[str]] = field(default_factory=dict)
    """The labels that are transformed along with each photograph, and share its fate."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What else decides the duplicate, and only the dataset could tell."""


class Operation(ABC):
    """A subclass's docstring is the rest of its command's help."""

    settings_type: ClassVar[type[Settings]]
    revision: ClassVar[int] = 1
    """Raised when the same settings give other pictures, so that no duplicate mixes both."""
    seeded: ClassVar[bool] = True
    uses_device: ClassVar[bool] = True
    same_tree: ClassVar[bool] = True
    varies: ClassVar[str | None] = None
    """The setting with several values, each of which makes a duplicate."""
    swept: ClassVar[str | None] = None
    """The setting whose values `preview` shows side by side."""
    cue: ClassVar[str | None] = None
    """The one that it leaves, shape or texture, or BOTH. None if it puts in others."""
    needs_dataset = False

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.in_folders = False
        """Even a single variant gets a folder, so that others can join it later."""

    @classmethod
    def from_preset(cls, preset: StrPath | None = None, /, **settings: Any) -> Self:
        return cls(presets.load(cls.settings_type, preset, **settings))

    def variants(self) -> dict[str, dict[str, Any]]:
        """The settings of each duplicate, by its folder in DST. The only one has the name ""."""
        shared = self.settings.model_dump()
        if self.varies is None:
            return {"": shared}
        in_folders = self.in_folders or len(shared[self.varies]) > 1
        return {str(v) * in_folders: shared | {self.varies: v} for v in shared[self.varies]}

    def divide(self, dataset: "Dataset", options: "Options") -> Division:
        """What to operate on and what to carry over. Called first, unless SRC is one image."""
        return Division([Sample(photo) for photo in dataset.photos], dataset.others)

    def index(self, notes: Mapping[str, Mapping[str, Any]]) -> dict[str, bytes]:
        """Files about the whole duplicate, from the notes on each photograph."""
        return {}

    @abstractmethod
    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterable[Output]:
        """The pictures of a batch have one shape, dtype and white."""


class Transform(Operation):
    """An operation that changes each photograph's colours, and nothing else."""

    @property
    def stretch(self) -> bool:
        """Whether each result is stretched to the full range."""
        return False

    def needed(self, context: Context) -> list[str]:
        names = self.variants() if self.varies else [""]
        return [name for name in names if context.variants is None or name in context.variants]

    @abstractmethod
    def on_planes(self, planes: Planes, seeds: Sequence[int], context: Context) -> Iterable[Planes]:
        """A result for each variant that is needed. It may overwrite `planes`, and takes all its
        randomness from each image's seed."""

    def notes(self, loaded: Loaded) -> Mapping[str, Any]:
        """For the journal."""
        return {}

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        white, dtype = batch[0].picture.white, batch[0].picture.colour.dtype
        colours, seeds = [each.picture.colour for each in batch], [each.seed for each in batch]
        results = self.on_planes(to_planes(colours, white, context.device), seeds, context)
        for variant, planes in zip(self.needed(context), results, strict=True):
            changed = from_planes(planes, white, dtype, stretch=self.stretch)
            for loaded, colour in zip(batch, changed, strict=True):
                picture = replace(loaded.picture, colour=colour)
                yield Output(loaded, picture, variant, notes=self.notes(loaded))


def seed_for(run_seed: int, key: str) -> int:
    """The same for a sample whatever the order, batch or shard."""
    return int.from_bytes(hashlib.sha256(os.fsencode(f"{run_seed}/{key}")).digest()[:7])
