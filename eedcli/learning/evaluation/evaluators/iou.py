from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eedcli.errors import EedError
from eedcli.learning.evaluation import metrics
from eedcli.learning.evaluation.evaluators.evaluator import Batch, Evaluator
from eedcli.learning.evaluation.results import Score, SegmentScore


class IoU(Evaluator):
    """Keeps one confusion matrix, since one for each sample would grow with the dataset."""

    def feed(self, batch: Batch) -> None:
        classes = len(self.evaluation.classes.names)
        matrix = metrics.confusion(batch.truth.numpy(), batch.predicted, classes)
        self.state["matrix"] = self.state.get("matrix", 0) + matrix

    def merge(self, states: Sequence[Any]) -> None:
        self.state = {"matrix": sum(state.get("matrix", 0) for state in states)}

    def read(self, score: Score) -> None:
        if not (matrix := self.state["matrix"]).any():
            raise EedError("No pixel has a class that counts. Are these a test set's dummy labels?")
        ious = metrics.ious(matrix, score.classes)
        score.metrics["miou"] = float(np.mean(list(ious.values())))
        score.metrics["pixel_accuracy"] = metrics.accuracy(matrix)
        score.metrics |= {f"iou/{name}": iou for name, iou in ious.items()}


class SegmentIoU(Evaluator):
    option = "segments"

    def measure(self, batch: Batch) -> Iterable[SegmentScore]:
        photo, names = self.evaluation.data.photos[batch.indices[0]], self.evaluation.classes.names
        truth, image = np.asarray(batch.truth[0]), np.asarray(batch.images[0])
        for label, number, pixels, iou, visibility in metrics.segments(
            truth, batch.predicted[0], image
        ):
            yield SegmentScore(
                photo.key, names[label], number, pixels, float(iou), float(visibility)
            )

    def read(self, score: Score) -> None:
        score.segments = self.kept
