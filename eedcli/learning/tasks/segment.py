from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch import nn

from eedcli.data.labels.mask_values import IGNORE
from eedcli.errors import EedError
from eedcli.learning import metrics
from eedcli.learning.models.segmenters import MODELS, AnySize
from eedcli.learning.tasks.task import Example, Task, flipped, named_model
from eedcli.settings import Training


class Segment(Task):
    default_model, headline = "deeplabv3plus", "miou"

    def build(self, name: str, classes: int, training: Training, pretrained: bool) -> nn.Module:
        return AnySize(named_model(MODELS, name)(classes, pretrained))

    def augment(
        self, image: Image.Image, target: Any, training: Training, rng: np.random.Generator
    ) -> Example:
        """Only the part that is kept gets resized."""
        zoom, size = rng.uniform(*training.scale), training.size
        extents = [min(side, max(1, round(size / zoom))) for side in image.size]
        left, top = (
            int(rng.integers(side - n + 1)) for side, n in zip(image.size, extents, strict=True)
        )
        width, height = (min(size, max(1, round(n * zoom))) for n in extents)
        box = (left, top, left + extents[0], top + extents[1])
        rows = top + ((np.arange(height) + 0.5) * (extents[1] / height)).astype(int)
        columns = left + ((np.arange(width) + 0.5) * (extents[0] / width)).astype(int)
        pixels, mask = (
            np.full((size, size, 3), 115, np.uint8),
            np.full((size, size), IGNORE, np.int16),
        )
        crop = image.resize((width, height), Image.Resampling.BILINEAR, box)
        pixels[:height, :width] = np.asarray(crop)
        mask[:height, :width] = target[rows][:, columns]
        flip = flipped(training, rng)
        return pixels[:, flip], mask[:, flip]

    def tally(self, truth: Any, predicted: Any, classes: int) -> Any:
        return metrics.confusion(truth.numpy(), predicted, classes)

    def scores(self, tally: Any, names: Sequence[str]) -> dict[str, float]:
        if not tally.any():
            raise EedError("No pixel has a class that counts. Are these a test set's dummy labels?")
        ious = metrics.ious(tally, names)
        overall = {
            "miou": float(np.mean(list(ious.values()))),
            "pixel_accuracy": metrics.accuracy(tally),
        }
        return overall | {f"iou/{name}": iou for name, iou in ious.items()}
