from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from eedcli.data.labels.mask_values import IGNORE
from eedcli.errors import EedError, UsageError
from eedcli.settings import Training

T = TypeVar("T")
Pixels = NDArray[np.uint8]
Example = tuple[Pixels, Any]


class Task(ABC):
    """The defaults suit tasks whose models give logits for a class index or a map of them."""

    default_model: str
    headline: str
    smallest_batch = 2
    """Batch normalisation cannot learn from one example."""

    @abstractmethod
    def build(self, name: str, classes: int, training: Training, pretrained: bool) -> nn.Module: ...

    @abstractmethod
    def augment(
        self, image: Image.Image, target: Any, training: Training, rng: np.random.Generator
    ) -> Example:
        """Its geometry. Colour and texture are the same for all tasks."""

    @abstractmethod
    def tally(self, truth: Any, predicted: Any, classes: int) -> Any:
        """Of one batch. Tallies are added up with `+`."""

    @abstractmethod
    def scores(self, tally: Any, names: Sequence[str]) -> dict[str, float]: ...

    def collate(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        images, targets = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        return images, targets

    def inputs(self, images: Any, device: torch.device) -> Any:
        return images.to(device, non_blocking=True).movedim(-1, -3) / 255

    def loss(self, model: nn.Module, batch: tuple[Any, Any], device: torch.device) -> Tensor:
        truth = batch[1].to(device, non_blocking=True).long()
        logits = model(self.inputs(batch[0], device))
        total = cross_entropy(logits, truth, ignore_index=IGNORE, reduction="sum")
        return total / (truth != IGNORE).sum().clamp(min=1)  # A crop may be all void.

    def predict(self, model: Callable[[Any], Any], inputs: Any) -> Any:
        best = model(inputs).max(1)  # many times faster than argmax along this axis
        if best.values.isnan().any():
            raise EedError("The model's outputs are NaN, so there is nothing to measure.")
        return best.indices.cpu().numpy()


def named_model(models: Mapping[str, T], name: str) -> T:
    if name not in models:
        raise UsageError(f"--model {name}: the models are {', '.join(models)}.")
    return models[name]


def flipped(training: Training, rng: np.random.Generator) -> slice:
    return slice(None, None, -1 if training.flip and rng.random() < 0.5 else 1)
