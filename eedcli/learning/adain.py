"""Training the AdaIN decoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eedcli.data.tree import File
from eedcli.data.weights import Arrays
from eedcli.learning.course import Course, fingerprint, photographs_in
from eedcli.learning.crops import Crops
from eedcli.learning.loop import Lesson
from eedcli.methods.adain.moments import moments, restyle, style_loss
from eedcli.methods.adain.networks import Decoder, Vgg16, for_decoder
from eedcli.operations.stylizer import list_styles, load_encoder
from eedcli.settings import Training

STYLE_WEIGHT = 6.0
COLOUR_WEIGHT = 60.0
REBUILD_WEIGHT = 1500.0
STYLE_CROP = 176
STYLE_COUNT = 3000
"""Encoding a style costs as much as a step, so each is used several times."""
_CHANNELS = [64, 64, 128, 256, 512]


def _style_in(levels: list[Tensor]) -> list[Tensor]:
    """The moments of the decoder's colour level, then those of relu1_1 to relu4_1."""
    return list(map(moments, [*for_decoder(levels[:1]), *levels]))


class AdainLesson(Lesson):
    """Of every four examples, three get another style and one is rebuilt in its own."""

    def __init__(
        self, photos: Sequence[File], styles: Sequence[File], encoder: Vgg16, training: Training
    ) -> None:
        self.model, self.size, self.encoder = Decoder(), len(photos), encoder
        self.contents = Crops(photos, max(16, training.size // 8 * 8), training.scale)
        # Photographs serve as styles too, as they must in cue conflicts.
        self.styles = [Crops(photos, STYLE_CROP, (0.8, 1.5))]
        self.styles += [Crops(styles, STYLE_CROP, (0.25, 1))] * (2 if styles else 0)
        # One block: thousands of small tensors among large passing ones fragment the heap.
        self._known = torch.full((STYLE_COUNT, 2, sum(_CHANNELS), 1, 1), torch.nan)

    def example(self, index: int, rng: np.random.Generator) -> tuple[Tensor, int]:
        return self.contents.draw(index, rng), int(rng.integers(STYLE_COUNT))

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
        loss = loss + STYLE_WEIGHT * style_loss(reached[1:], styles[1:])
        loss = loss + COLOUR_WEIGHT * style_loss(reached[:1], styles[:1])
        errors = torch.cat([(results - shown.detach())[:restyled], (results - images)[restyled:]])
        return loss + REBUILD_WEIGHT * errors.square().mean()

    def arrays(self) -> Arrays:
        return {key: array.astype(np.float16) for key, array in super().arrays().items()}


class AdainCourse(Course):
    kind = "adain"

    def __init__(self, sources: Sequence[Path], styles: Path | None, encoder: str | None) -> None:
        self.sources, self.photos = sources, photographs_in(sources)
        self.styles = list_styles(styles) if styles else []
        self.encoder, self.encoder_hash = load_encoder(encoder)

    def describe(self, training: Training) -> dict[str, Any]:
        return {"encoder": self.encoder_hash, "data": fingerprint(self.photos + self.styles)}

    def lesson(self, training: Training) -> Lesson:
        return AdainLesson(self.photos, self.styles, self.encoder, training)
