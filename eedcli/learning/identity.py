"""Data is known by its content, whatever its files are called and wherever they lie."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eedcli.data.digests import digests
from eedcli.data.labels.labels import Labels
from eedcli.data.tree import File
from eedcli.files import fingerprint

SampleIds = NDArray[np.uint64]


@dataclass(frozen=True)
class Identity:
    content: str
    """Of the photographs, their order, their labels and the classes."""
    own: SampleIds
    origins: SampleIds
    """Of the originals that the photographs are duplicates of, or else their own."""
    targets: list[str]

    @classmethod
    def of(
        cls,
        photos: Sequence[File],
        labels: Labels,
        white_level: int | None,
        origins: Mapping[str, str],
    ) -> Self:
        own, targets = digests(photos), list(labels.facts(photos))
        content = fingerprint((str(white_level), *labels.names, *own, *targets))
        return cls(content, _ids(own), _ids(origins.get(sha, sha) for sha in own), targets)

    @property
    def samples(self) -> str:
        """The same for an original and its duplicates."""
        return fingerprint([np.sort(self.origins).tobytes().hex()])

    def relabelled(self, original: "Identity") -> int | None:
        """How many samples have another target there. None unless most are there at all."""
        known = set(zip(original.origins.tolist(), original.targets, strict=True))
        shared = np.isin(self.origins, original.origins)
        pairs = compress(zip(self.origins.tolist(), self.targets, strict=True), shared)
        return sum(pair not in known for pair in pairs) if shared.mean() > 0.5 else None

    def count_in(self, ids: SampleIds) -> int:
        return int((np.isin(self.own, ids) | np.isin(self.origins, ids)).sum())


def all_ids(identities: Iterable[Identity]) -> SampleIds:
    return np.unique(np.concatenate([ids for i in identities for ids in (i.own, i.origins)]))


def names_and_sizes(files: Iterable[File]) -> str:
    """What runs without a `content` know their data by."""
    return fingerprint(f"{file.key}\0{file.size}" for file in files)[:16]


def _ids(hashes: Iterable[str]) -> SampleIds:
    return np.frombuffer(bytes.fromhex("".join(sha256[:16] for sha256 in hashes)), "<u8")
