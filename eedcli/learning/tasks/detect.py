from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from eedcli.data.labels.drawing import draw_boxes
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.targets import Targets
from eedcli.errors import UsageError
from eedcli.learning.evaluation.evaluators.boxes import BoxPrecision
from eedcli.learning.evaluation.evaluators.examples import Examples
from eedcli.learning.models import detectors
from eedcli.learning.tasks.task import Example, Groups, Task, flipped, named_model
from eedcli.settings import Training

_LEAST_SCORE_DRAWN = 0.5


class Detection(Task):
    """Models follow torchvision: label 0 is the background."""

    name, noun, default_model = "detect", "detector", "faster-rcnn-resnet50-fpn"
    evaluators = (BoxPrecision, Examples)
    background_is_class = False
    headline = "map"
    least_classes = smallest_batch = 1

    def labels(self, targets: Targets) -> Labels:
        return targets.boxes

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

    def regrouped(
        self, model: nn.Module, outputs: int, groups: Groups, pooling: str | None
    ) -> Callable[[Any], Any]:
        labels = torch.zeros(outputs + 1, dtype=torch.long)
        for index, group in enumerate(groups):
            labels[[output + 1 for output in group]] = index + 1

        def relabelled(found: dict[str, Tensor]) -> dict[str, Tensor]:
            if ((found["labels"] < 1) | (found["labels"] > outputs)).any():
                raise UsageError(
                    "The model gives labels that its classes do not name. They count from 1, "
                    'or from 0 if its `classes` begin with "background".'
                )
            new = labels.to(found["labels"].device)[found["labels"]]
            return {key: value[new > 0] for key, value in (found | {"labels": new}).items()}

        return lambda images: list(map(relabelled, model(images)))

    def draw(self, photo: Image.Image, truth: Any, found: Any, zoom: float) -> list[Image.Image]:
        shown = truth, found[found[:, 5] >= _LEAST_SCORE_DRAWN]
        return [draw_boxes(photo, rows[:, :5] * [*[zoom] * 4, 1]) for rows in shown]
