"""Training the texture autoencoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eedcli.learning.data import DataOptions
from eedcli.learning.training.crops import Crops
from eedcli.learning.training.job import TrainingJob, describe_photographs, photographs_in
from eedcli.learning.training.loop import TrainingModule
from eedcli.methods import autoencoder
from eedcli.settings import Training

KL_WEIGHT = 1e-3


class _Autoencoder(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        # It starts as a rotation and its inverse, where tanh is nearly straight. From random
        # weights, photographs take very long to teach the finest patterns.
        for i, gain in enumerate([0.5, *[1.0] * (layers - 2), 4.0]):
            size = 3 * 9 ** (i + 1)
            rotation = nn.init.orthogonal_(torch.empty(size, size))
            for side, start in (("encoder", rotation * gain), ("decoder", rotation.T / gain)):
                self.register_parameter(f"{side}_weight_{i}", nn.Parameter(start.contiguous()))
                self.register_parameter(f"{side}_bias_{i}", nn.Parameter(torch.zeros(size)))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        weights = dict(self.named_parameters())
        latents = autoencoder.encode(images, weights)
        return latents, autoencoder.decode(latents, weights)


class TextureModule(TrainingModule):
    def __init__(self, job: "TextureJob", training: Training) -> None:
        self.model, self.size = _Autoencoder(job.layers), len(job.photos)
        patch = 3**job.layers
        side = patch * max(1, round(training.size / patch))
        self.crops = Crops(job.photos, side, training.scale, job.white_level)

    def example(self, index: int, rng: np.random.Generator) -> Tensor:
        """Tinted and a little noisy, so that a few photographs teach every colour and pattern."""
        crop = self.crops.draw(index, rng, recolour=True).numpy()
        tinted = crop * rng.uniform(0.7, 1.3, (3, 1, 1)) + rng.uniform(-0.2, 0.2, (3, 1, 1))
        noise = rng.standard_normal(crop.shape, np.float32) * rng.uniform(0, 0.1)
        return torch.from_numpy((tinted + noise).clip(0, 1).astype(np.float32))

    def loss(self, model: nn.Module, batch: Tensor, device: torch.device) -> Tensor:
        images = batch.to(device).permute(0, 2, 3, 1) * 2 - 1
        latents, rebuilt = model(images)
        vectors = latents.flatten(0, 2)
        mean = vectors.mean(0)
        variance = (vectors - mean).square().mean(0) + 1e-8
        divergence = (mean**2 + variance - variance.log() - 1).mean() / 2
        return (rebuilt - images).square().mean() + KL_WEIGHT * divergence


class TextureJob(TrainingJob):
    kind = "texture"

    def __init__(self, sources: Sequence[Path], options: DataOptions, layers: int) -> None:
        self.sources, self.layers, self.white_level = sources, layers, options.white_level
        self.photos = photographs_in(sources, options)

    def describe(self) -> dict[str, Any]:
        return {
            "layers": self.layers,
            **describe_photographs(self.photos),
            "white_level": self.white_level,
        }

    def build(self, training: Training) -> TrainingModule:
        return TextureModule(self, training)
