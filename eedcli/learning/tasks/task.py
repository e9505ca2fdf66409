import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from eedcli.data.images.orientation import Size
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.mask_values import IGNORE
from eedcli.data.labels.targets import Targets
from eedcli.errors import EedError, UsageError
from eedcli.learning.data import DataSplit
from eedcli.learning.evaluation.evaluators.evaluator import Evaluator
from eedcli.learning.preprocessing import Preprocessing
from eedcli.settings import Training

T = TypeVar("T")
Pixels = NDArray[np.uint8]
Example = tuple[Pixels, Any]
Groups = list[list[int]]
"""For each class that counts, the model's outputs that stand for it."""


class Task(ABC):
    """The defaults suit tasks whose models give logits for a class index or a map of them."""

    name: str
    noun: str
    default_model: str
    evaluators: Sequence[type[Evaluator]]
    headline: str
    """The metric that stands for all, and with `accuracy` the one that attacks are measured by."""
    accuracy: str
    least_classes = 2
    background_is_class = True
    smallest_batch = 2
    """Batch normalisation cannot learn from one example."""
    logit_axes: int

    @abstractmethod
    def labels(self, targets: Targets) -> Labels: ...

    def select(self, data: DataSplit, classes: ClassSet) -> DataSplit:
        """The samples that count."""
        return data.only(data.photos, classes)

    @abstractmethod
    def build(self, name: str, classes: int, training: Training, pretrained: bool) -> nn.Module: ...

    @abstractmethod
    def augment(
        self, image: Image.Image, target: Any, training: Training, rng: np.random.Generator
    ) -> Example:
        """Its geometry. Colour and texture are the same for all tasks."""

    def preprocessing(self, own: Preprocessing, data: DataSplit) -> Preprocessing | None:
        """For evaluation, given the model's own."""
        return None

    def evaluation_batch(self, device: torch.device) -> int:
        return 1

    def count_outputs(self, network: nn.Module, size: int | Size) -> int | None:
        """Where that tells what a user's model was made for."""
        return None

    def draw(self, photo: Image.Image, truth: Any, found: Any, zoom: float) -> list[Image.Image]:
        """The truth and the prediction of a photograph that has been scaled by `zoom`."""
        raise NotImplementedError

    def logits(self, model: nn.Module, images: Tensor, outputs: int) -> Tensor:
        logits = logits_in(model(images))
        if logits.ndim != self.logit_axes or logits.shape[1] != outputs:
            shape = tuple(logits.shape)
            raise UsageError(
                f"The model gives {shape}, and should {self.name} into {outputs} classes."
            )
        return logits

    def regrouped(
        self, model: nn.Module, outputs: int, groups: Groups, pooling: str | None
    ) -> Callable[[Any], Any]:
        """The model, answering in the classes that count. Without `pooling`, chances add up."""
        unchanged = groups == [[output] for output in range(outputs)]

        def pool(logits: Tensor) -> Tensor:
            if pooling == "max":
                return logits.amax(1)
            return logits.logsumexp(1) - (math.log(logits.shape[1]) if pooling == "mean" else 0)

        def answer(images: Tensor) -> Tensor:
            logits = self.logits(model, images, outputs)
            return logits if unchanged else torch.stack([pool(logits[:, g]) for g in groups], 1)

        return answer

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


def logits_in(output: Any) -> Tensor:
    """Transformers' models give them as `.logits`, and torchvision's segmenters under "out"."""
    logits = getattr(output, "logits", output)
    if isinstance(logits, Mapping):
        logits = logits.get("logits", logits.get("out"))
    if not isinstance(logits, Tensor):
        raise UsageError(
            f"The model gives a {type(output).__name__}, and should give logits: a tensor, "
            'an object with `.logits`, or a dict with "logits" or "out".'
        )
    return logits


def named_model(models: Mapping[str, T], name: str) -> T:
    if name not in models:
        raise UsageError(f"--model {name}: the models are {', '.join(models)}.")
    return models[name]


def flipped(training: Training, rng: np.random.Generator) -> slice:
    return slice(None, None, -1 if training.flip and rng.random() < 0.5 else 1)
