import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch import nn

from eedcli.learning import metrics
from eedcli.learning.models import classifiers
from eedcli.learning.tasks.task import Example, Task, flipped
from eedcli.settings import Training


class Classify(Task):
    default_model, headline = "resnet34", "accuracy"

    def build(self, name: str, classes: int, training: Training, pretrained: bool) -> nn.Module:
        return classifiers.build(name, classes, training.size, pretrained)

    def augment(
        self, image: Image.Image, target: Any, training: Training, rng: np.random.Generator
    ) -> Example:
        """Crops keep roughly the image's own proportions, since evaluation squeezes it whole."""
        side, stretch = math.sqrt(rng.uniform(*training.scale)), (4 / 3) ** rng.uniform(-0.5, 0.5)
        width, height = image.width * min(1, side * stretch), image.height * min(1, side / stretch)
        left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
        box = (left, top, min(image.width, left + width), min(image.height, top + height))
        crop = image.resize((training.size,) * 2, Image.Resampling.BILINEAR, box)
        return np.asarray(crop)[:, flipped(training, rng)], target

    def tally(self, truth: Any, predicted: Any, classes: int) -> Any:
        return list(zip(truth.tolist(), predicted.tolist(), strict=True))

    def scores(self, tally: Any, names: Sequence[str]) -> dict[str, float]:
        matrix = metrics.confusion(*np.transpose(tally), len(names))  # type: ignore[call-arg]
        return {
            "accuracy": metrics.accuracy(matrix),
            "balanced_accuracy": metrics.balanced_accuracy(matrix),
        }
