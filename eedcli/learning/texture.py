"""Training the texture autoencoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eedcli.data.tree import File
from eedcli.learning.course import Course, fingerprint, photographs_in
from eedcli.learning.crops import Crops
from eedcli.learning.loop import Lesson
from eedcli.methods import autoencoder
from eedcli.settings import Training

KL_WEIGHT = 1e-3


class _Autoencoder(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        for name, shape in autoencoder.shapes(layers).items():
            start = torch.randn(shape) * (shape[0] ** -0.5 / 2 if "weight" in name else 0)
            self.register_parameter(name, nn.Parameter(start))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        weights = dict(self.named_parameters())
        latents = autoencoder.encode(images, weights)
        return latents, autoencoder.decode(latents, weights)


class TextureLesson(Lesson):
    def __init__(self, photos: Sequence[File], training: Training, layers: int) -> None:
        self.model, self.size = _Autoencoder(layers), len(photos)
        patch = 3**layers
        self.crops = Crops(photos, patch * max(1, round(training.size / patch)), training.scale)

    def example(self, index: int, rng: np.random.Generator) -> Tensor:
        return self.crops.draw(index, rng, recolour=True)

    def loss(self, model: nn.Module, batch: Tensor, device: torch.device) -> Tensor:
        images = batch.to(device).permute(0, 2, 3, 1) * 2 - 1
        latents, rebuilt = model(images)
        vectors = latents.flatten(0, 2)
        mean = vectors.mean(0)
        variance = (vectors - mean).square().mean(0) + 1e-8
        divergence = (mean**2 + variance - variance.log() - 1).mean() / 2
        return (rebuilt - images).square().mean() + KL_WEIGHT * divergence  # type: ignore[no-any-return]


class TextureCourse(Course):
    kind = "texture"

    def __init__(self, sources: Sequence[Path], layers: int) -> None:
        self.sources, self.layers, self.photos = sources, layers, photographs_in(sources)

    def describe(self, training: Training) -> dict[str, Any]:
        return {"layers": self.layers, "data": fingerprint(self.photos)}

    def lesson(self, training: Training) -> Lesson:
        return TextureLesson(self.photos, training, self.layers)
