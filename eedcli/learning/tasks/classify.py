import math
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn

from eedcli.data.images.orientation import Size
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File
from eedcli.learning.data import DataSplit
from eedcli.learning.evaluation.evaluators.accuracy import Accuracy, ShapeBias
from eedcli.learning.evaluation.evaluators.fgsm import Fgsm
from eedcli.learning.evaluation.geirhos import are_stimuli
from eedcli.learning.models import classifiers
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.tasks.task import Example, Task, flipped, logits_in
from eedcli.settings import Training


class Classification(Task):
    name, noun, default_model = "classify", "classifier", "resnet34"
    evaluators = (Accuracy, Fgsm, ShapeBias)
    headline = accuracy = "accuracy"
    logit_axes = 2

    def labels(self, targets: Targets) -> Labels:
        return targets.categories

    def select(self, data: DataSplit, classes: ClassSet) -> DataSplit:
        """Photographs of other classes have no right answer."""
        textures = data.textures or {}

        def counts(photo: File) -> bool:
            [own] = data.labels.names_in(photo)
            return None not in map(classes.index, (own, textures.get(photo.key, own)))

        return data.only(list(filter(counts, data.photos)), classes)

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

    def preprocessing(self, own: Preprocessing, data: DataSplit) -> Preprocessing:
        """Cue conflicts and other stimuli are shown whole, as in the published measurements."""
        return own.whole() if own.crop_share and (data.textures or are_stimuli(data)) else own

    def evaluation_batch(self, device: torch.device) -> int:
        return 128 if device.type == "cuda" else 16

    def count_outputs(self, network: nn.Module, size: int | Size) -> int | None:
        with torch.no_grad():
            logits = logits_in(network.cpu().eval()(torch.zeros(1, 3, *Preprocessing(size).shape)))
        return int(logits.shape[1]) if logits.ndim == self.logit_axes else None
