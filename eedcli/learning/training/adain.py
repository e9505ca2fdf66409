"""Training the AdaIN decoder."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from eedcli.learning.data import DataOptions
from eedcli.learning.training.crops import Crops
from eedcli.learning.training.job import TrainingJob, describe_photographs, photographs_in
from eedcli.learning.training.loop import TrainingModule, total_steps
from eedcli.learning.training.style_bank import StyleBank, for_loss, for_steering, style_in
from eedcli.methods.adain.decoder import Decoder
from eedcli.methods.adain.moments import mixed, restyle
from eedcli.methods.adain.networks import for_decoder
from eedcli.operations.stylizer import list_styles, load_encoder, load_trained
from eedcli.settings import Training
from eedcli.weights.files import Arrays

COLOUR_WEIGHT = 0.15
REBUILD_WEIGHT = 60.0
STEPS_PER_STYLE = 2
"""Encoding a style costs as much as an example, so each is used many times."""


class AdainModule(TrainingModule):
    """Of every four examples, three get another style and one is rebuilt in its own."""

    def __init__(self, job: "AdainJob", training: Training) -> None:
        self.size, self.encoder = len(job.photos), job.encoder
        self.style_weight = job.style_weight
        self.contents = Crops(
            job.photos, max(32, training.size // 8 * 8), training.scale, job.white_level
        )
        count = min(100_000, max(1, total_steps(training, self.size) // STEPS_PER_STYLE))
        self.bank = StyleBank(self.encoder, job.photos, job.styles, count)
        if job.start:
            self.model = self.decoder = copy.deepcopy(job.start)
        else:
            self.model = self.decoder = Decoder()
            self.decoder.centre_on(for_steering(self.bank.sample()))

    def example(self, index: int, rng: np.random.Generator) -> Tensor:
        return self.contents.draw(index, rng)

    def loss(self, model: nn.Module, batch: Tensor, device: torch.device) -> Tensor:
        self.encoder.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        images = batch.to(device, memory_format=torch.channels_last)
        restyled = len(images) - len(images) // 4
        levels = list(self.encoder.levels(images))
        own = style_in(levels)
        wanted = self._wanted(images, own, restyled)
        # In use, a smooth area is part of a varied picture, and must get strokes all the same.
        around = _sometimes(len(own), 0.3, 0.8).to(device)
        around[restyled:] = 0
        steering = for_steering(mixed(own, own.roll(1, 0), around)), for_steering(wanted)
        targets = list(map(restyle, for_decoder(levels), *steering))
        noise = self.decoder.noise(torch.randint(2**62, [len(images)]).tolist(), images.shape[2:])
        results = model([x.to(levels[0]) for x in targets + noise], *steering)

        shown = results.detach().clamp(0, 1) + (results - results.detach())  # as it will be saved
        found = list(self.encoder.levels(shown[:restyled]))
        style = _style_left(style_in(found), own[:restyled], wanted[:restyled])
        variance = steering[1][-1][:restyled, 1].square().mean(1, keepdim=True)
        content = ((found[-1] - targets[-1][:restyled]).square() / (variance + 1)).mean()
        errors = torch.cat([(results - shown.detach())[:restyled], (results - images)[restyled:]])
        return style + content / self.style_weight + REBUILD_WEIGHT * errors.square().mean()

    def _wanted(self, images: Tensor, own: Tensor, restyled: int) -> Tensor:
        alpha = 1 - _sometimes(restyled, 0.1, 0.8).to(own).view(-1, 1, 1, 1, 1)
        wanted = own[:restyled].lerp(self.bank.draw(restyled).to(own), alpha)
        if restyled == len(images):
            return wanted
        # A large picture is scaled down to serve as a style, even as its own. Few sizes, since
        # the convolutions keep a plan for each.
        side = images.shape[2] * int(torch.randint(5, 9, ())) // 8
        smaller = interpolate(images[restyled:], side, mode="bilinear", antialias=True)
        return torch.cat([wanted, style_in(list(self.encoder.levels(smaller)))])

    def arrays(self) -> Arrays:
        return {key: array.astype(np.float16) for key, array in super().arrays().items()}


def _sometimes(count: int, chance: float, most: float) -> Tensor:
    return (torch.rand(count) < chance) * torch.rand(count) * most


def _style_left(reached: Tensor, own: Tensor, wanted: Tensor) -> Tensor:
    """As a share of the loss before, so that quiet styles count as much as loud ones."""
    colour, style = for_loss(reached - wanted)
    colour_before, style_before = for_loss(own - wanted)
    return (style / (style_before + 10) + COLOUR_WEIGHT * colour / (colour_before + 0.3)).mean()


class AdainJob(TrainingJob):
    kind = "adain"

    def __init__(
        self,
        sources: Sequence[Path],
        options: DataOptions,
        styles: Path | None,
        encoder: str | None,
        weights: Path | None,
        style_weight: float,
    ) -> None:
        self.sources, self.photos = sources, photographs_in(sources, options)
        self.white_level = options.white_level
        self.styles, self.style_weight = list_styles(styles) if styles else [], style_weight
        self.start, self.start_hash = None, None
        if weights:
            self.encoder, self.start, hashes = load_trained(weights, encoder)
            self.encoder_hash, self.start_hash = hashes["encoder"], hashes["weights"]
        else:
            self.encoder, self.encoder_hash = load_encoder(encoder)

    def describe(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder_hash,
            "started_from": self.start_hash,
            "white_level": self.white_level,
            "style_weight": self.style_weight,
            **describe_photographs(self.photos + self.styles),
        }

    def build(self, training: Training) -> TrainingModule:
        return AdainModule(self, training)
