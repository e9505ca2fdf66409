from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from eedcli.errors import EedError
from eedcli.learning import metrics
from eedcli.learning.models import detectors
from eedcli.learning.tasks.task import Example, Task, flipped, named_model
from eedcli.settings import Training


class Detect(Task):
    """Models follow torchvision: label 0 is the background."""

    default_model, headline, smallest_batch = "faster-rcnn-resnet50-fpn", "map", 1

    def build(self, name: str, classes: int, training: Training, pretrained: bool) -> nn.Module:
        model = named_model(detectors.MODELS, name)(classes + 1, pretrained)
        return detectors.finish(model, training.size, training.scale)

    def augment(
        self, image: Image.Image, target: Any, training: Training, rng: np.random.Generator
    ) -> Example:
        boxes = target.copy()
        boxes[:, :4] = boxes[:, :4].clip(0, image.size * 2)
        boxes = boxes[(boxes[:, 5] == 0) & (boxes[:, 2:4] - boxes[:, :2] >= 1).all(1)]
        flip = flipped(training, rng)
        if flip.step < 0:
            boxes[:, [0, 2]] = image.width - boxes[:, [2, 0]]
        return np.asarray(image)[:, flip], boxes

    def collate(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        return [torch.from_numpy(image.copy()) for image, _ in examples], [b for _, b in examples]

    def inputs(self, images: Any, device: torch.device) -> Any:
        return [Task.inputs(self, image, device) for image in images]

    def loss(self, model: nn.Module, batch: tuple[Any, Any], device: torch.device) -> Tensor:
        rows = [torch.from_numpy(boxes).to(device) for boxes in batch[1]]
        targets = [{"boxes": row[:, :4].float(), "labels": row[:, 4].long() + 1} for row in rows]
        return torch.stack(list(model(self.inputs(batch[0], device), targets).values())).sum()

    def predict(self, model: Callable[[Any], Any], inputs: Any) -> Any:
        columns = (
            [d["boxes"], d["labels"][:, None] - 1, d["scores"][:, None]] for d in model(inputs)
        )
        return [torch.cat(parts, 1).cpu().double().numpy() for parts in columns]

    def tally(self, truth: Any, predicted: Any, classes: int) -> Any:
        return list(zip(truth, predicted, strict=True))

    def scores(self, tally: Any, names: Sequence[str]) -> dict[str, float]:
        truths, detections = zip(*tally, strict=True)
        if not (scores := metrics.coco_scores(truths, detections, len(names))):
            raise EedError("No box has a class that counts, so there is nothing to measure.")
        return scores
