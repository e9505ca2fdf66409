from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eedcli.data.weights import locate_weights, read_weights
from eedcli.devices import CPU
from eedcli.files import file_digest
from eedcli.methods import autoencoder
from eedcli.methods.scale import Planes
from eedcli.operations.planes import pictures_from, planes_of
from eedcli.run.operation import Context, Loaded, Operation, Output
from eedcli.settings import Texturizing


@cache
def _weights(path: Path, sha256: str, device: str) -> autoencoder.Weights:
    arrays, _ = read_weights(path, "texture")
    if device == CPU:
        return arrays

    import torch

    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


class Texturize(Operation):
    command = "texturize"

    def __init__(self, settings: Texturizing, weights: Path | None = None) -> None:
        self.settings, self.path = settings, locate_weights(weights, "texture")
        self.sha256 = file_digest(self.path)
        _weights(self.path, self.sha256, CPU)  # A wrong file is refused before work starts.

    def variants(self) -> dict[str, dict[str, Any]]:
        return {"": self.settings.model_dump() | {"weights": self.sha256}}

    def on_planes(self, planes: Planes, seeds: Sequence[int]) -> Planes:
        device = CPU if isinstance(planes, np.ndarray) else str(planes.device)
        weights = _weights(self.path, self.sha256, device)
        transform, strength = self.settings.transform, self.settings.strength
        for image, seed in zip(planes, seeds, strict=True):
            image[...] = autoencoder.texturize(image, weights, transform, strength, seed)
        return planes

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        planes = self.on_planes(planes_of(batch, context), [item.seed for item in batch])
        return (Output(item, picture) for item, picture in pictures_from(planes, batch))
