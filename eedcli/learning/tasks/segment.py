from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import interpolate

from eedcli.data.labels.drawing import colour
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.mask_values import IGNORE
from eedcli.data.labels.targets import Targets
from eedcli.learning.evaluation.evaluators.examples import Examples
from eedcli.learning.evaluation.evaluators.fgsm import Fgsm
from eedcli.learning.evaluation.evaluators.iou import IoU, SegmentIoU
from eedcli.learning.models.segmenters import MODELS, AnySize
from eedcli.learning.tasks.task import Example, Task, flipped, named_model
from eedcli.settings import Training


class Segmentation(Task):
    name, noun, default_model = "segment", "segmenter", "deeplabv3plus"
    evaluators = (IoU, Fgsm, SegmentIoU, Examples)
    headline, accuracy = "miou", "pixel_accuracy"
    logit_axes = 4

    def labels(self, targets: Targets) -> Labels:
        return targets.masks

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

    def logits(self, model: nn.Module, images: Tensor, outputs: int) -> Tensor:
        logits, size = super().logits(model, images, outputs), images.shape[2:]
        return logits if logits.shape[2:] == size else interpolate(logits, size, mode="bilinear")

    def draw(self, photo: Image.Image, truth: Any, found: Any, zoom: float) -> list[Image.Image]:
        count = max(truth.max(), found.max()) + 1
        palette = np.array([*map(colour, range(count)), colour(IGNORE)], np.uint8)
        masks = (Image.fromarray(palette[mask]) for mask in (truth, found))
        return [mask.resize(photo.size, Image.Resampling.NEAREST) for mask in masks]
