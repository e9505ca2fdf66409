"""The flags that all dataset commands share."""

from dataclasses import dataclass, field
from typing import Literal

from eedcli.cluster import Shard, allowed_cores
from eedcli.data.discovery.selection import Selection


@dataclass(frozen=True)
class Options:
    selection: Selection = field(default_factory=Selection)
    only: tuple[str, ...] | None = None
    """Paths of the photographs to take, as the user listed them."""
    link: Literal["copy", "hard", "symbolic"] = "copy"
    format: Literal["same", "png"] = "same"
    white_level: int | None = None
    seed: int = 0
    shard: Shard = field(default_factory=Shard)
    device: str = "auto"
    workers: int = field(default_factory=allowed_cores)
    batch_size: int | None = None
