"""Training the AdaIN decoder."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eedcli.data.weights import Arrays, locate_weights
from eedcli.learning.course import Course, fingerprint, photographs_in
from eedcli.learning.crops import Crops
from eedcli.learning.loop import Lesson, total_steps
from eedcli.methods.adain.moments import moments, restyle, style_loss
from eedcli.methods.adain.networks import Decoder, for_decoder
from eedcli.operations.stylizer import list_styles, load_encoder, load_transfer
from eedcli.settings import Training

COLOUR_WEIGHT = 10.0
"""Times the style weight."""
REBUILD_WEIGHT = 1500.0
STYLE_CROP = 176
STEPS_PER_STYLE = 4
"""Encoding a style costs as much as a step, so each is used several times."""
_CHANNELS = [64, 64, 128, 256, 512]


def _style_in(levels: list[Tensor]) -> list[Tensor]:
    """The moments of the decoder's colour level, then those of relu1_1 to relu4_1."""
    return list(map(moments, [*for_decoder(levels[:1]), *levels]))


class AdainLesson(Lesson):
    """Of every four examples, three get another style and one is rebuilt in its own."""

    def __init__(self, course: "AdainCourse", training: Training) -> None:
        photos, styles = course.photos, course.styles
        self.model = copy.deepcopy(course.start.decoder) if course.start else Decoder()
        self.size, self.encoder, self.style_weight = (
            len(photos),
            course.encoder,
            course.style_weight,
        )
        count = min(100_000, max(1, total_steps(training, self.size) // STEPS_PER_STYLE))
        self.contents = Crops(photos, max(16, training.size // 8 * 8), training.scale)
        # Photographs serve as styles too, as they must in cue conflicts.
        self.styles = [Crops(photos, STYLE_CROP, (0.8, 1.5))]
        self.styles += [Crops(styles, STYLE_CROP, (0.25, 1))] * (2 if styles else 0)
        # One block: thousands of small tensors among large passing ones fragment the heap.
        self._known = torch.full((count, 2, sum(_CHANNELS), 1, 1), torch.nan)

    def example(self, index: int, rng: np.random.Generator) -> tuple[Tensor, int]:
        return self.contents.draw(index, rng), int(rng.integers(len(self._known)))

    def _styles(self, numbers: Tensor, device: torch.device) -> list[Tensor]:
        for number in numbers.tolist():
            if self._known[number].isnan().any():
                self._known[number] = torch.cat(self._encode_style(number, device), 2)[0]
        return list(self._known[numbers].to(device).split(_CHANNELS, 2))

    def _encode_style(self, number: int, device: torch.device) -> list[Tensor]:
        rng = np.random.default_rng(number)
        source = self.styles[number % len(self.styles)]
        index = int(rng.integers(len(source.photos)))
        crop = source.draw(index, rng, recolour=rng.random() < 0.6)[None]
        crop = crop.to(device, memory_format=torch.channels_last)
        return _style_in(list(self.encoder.levels(crop)))

    def loss(self, model: nn.Module, batch: tuple[Tensor, Tensor], device: torch.device) -> Tensor:
        self.encoder.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        images = batch[0].to(device, memory_format=torch.channels_last)
        restyled = len(images) - len(images) // 4
        styles = self._styles(batch[1][:restyled], device)
        targets = [
            torch.cat([restyle(f[:restyled], moments(f[:restyled]), style), f[restyled:]])
            for f, style in zip(self.encoder(images), [styles[0], *styles[3:]], strict=True)
        ]
        results = model(targets)
        shown = results.detach().clamp(0, 1) + (results - results.detach())  # as it will be saved
        found = list(self.encoder.levels(shown[:restyled]))
        loss = (found[-1].float() - targets[-1][:restyled]).square().mean()
        reached = _style_in(found)
        loss = loss + self.style_weight * style_loss(reached[1:], styles[1:])
        loss = loss + self.style_weight * COLOUR_WEIGHT * style_loss(reached[:1], styles[:1])
        errors = torch.cat([(results - shown.detach())[:restyled], (results - images)[restyled:]])
        return loss + REBUILD_WEIGHT * errors.square().mean()

    def arrays(self) -> Arrays:
        return {key: array.astype(np.float16) for key, array in super().arrays().items()}


class AdainCourse(Course):
    kind = "adain"

    def __init__(
        self,
        sources: Sequence[Path],
        styles: Path | None,
        encoder: str | None,
        weights: Path | None,
        style_weight: float,
    ) -> None:
        self.sources, self.photos = sources, photographs_in(sources)
        self.styles, self.style_weight = list_styles(styles) if styles else [], style_weight
        self.encoder, self.encoder_hash = load_encoder(encoder)
        self.start, self.start_hash = None, None
        if weights:
            self.start, hashes = load_transfer(locate_weights(weights, self.kind), encoder)
            self.start_hash = hashes["weights"]

    def describe(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder_hash,
            "started_from": self.start_hash,
            "style_weight": self.style_weight,
            "data": fingerprint(self.photos + self.styles),
        }

    def lesson(self, training: Training) -> Lesson:
        return AdainLesson(self, training)
