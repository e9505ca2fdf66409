from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from eedcli.devices import CPU
from eedcli.files import file_digest
from eedcli.methods import autoencoder
from eedcli.methods.scale import Planes
from eedcli.pipeline.operation import Context, Transform
from eedcli.settings import Flag, Number, Settings, Weights
from eedcli.weights.files import locate_weights, read_weights, using_weights
from eedcli.weights.probe import Image, check_painting


@cache
def _weights(path: Path, sha256: str, device: str) -> autoencoder.Weights:
    arrays, description = read_weights(path, "texture")
    if autoencoder.layer_count(arrays) != description["layers"]:
        raise ValueError("layers are missing")
    if device == CPU:
        return arrays

    import torch

    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


class Texturizing(Settings):
    command = "texturize"
    default_preset = "translate"

    transform: Annotated[
        Literal["translate", "rotate", "adain"],
        Flag("What is done to the latent space.  [default: translate]"),
    ]
    strength: Annotated[
        Number, Field(ge=0, le=10), Flag("0 changes nothing.  [default: 0.25]", "S")
    ]
    weights: Weights = None


class Texturize(Transform):
    settings_type = Texturizing
    swept = "strength"

    def __init__(self, settings: Texturizing) -> None:
        super().__init__(settings)
        self.path = locate_weights(settings.weights, "texture")
        with using_weights(self.path):
            self.sha256 = file_digest(self.path)
            check_painting(self._paint_probe, self.path)

    def _paint_probe(self, picture: Image) -> Image:
        weights = _weights(self.path, self.sha256, CPU)
        return np.asarray(autoencoder.texturize(255 * picture, weights, "translate", 0, 0) / 255)

    def variants(self) -> dict[str, dict[str, Any]]:
        return {"": self.settings.model_dump() | {"weights": self.sha256}}

    def on_planes(self, planes: Planes, seeds: Sequence[int], context: Context) -> Iterator[Planes]:
        device = CPU if isinstance(planes, np.ndarray) else str(planes.device)
        weights = _weights(self.path, self.sha256, device)
        transform, strength = self.settings.transform, self.settings.strength
        for image, seed in zip(planes, seeds, strict=True):
            image[...] = autoencoder.texturize(image, weights, transform, strength, seed)
        yield planes
