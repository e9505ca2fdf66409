from collections.abc import Iterable

import numpy as np

from eedcli.learning.evaluation import metrics
from eedcli.learning.evaluation.evaluators.evaluator import Batch, Evaluator
from eedcli.learning.evaluation.results import Score


class Accuracy(Evaluator):
    def measure(self, batch: Batch) -> Iterable[tuple[int, int]]:
        return zip(batch.truth.tolist(), batch.predicted.tolist(), strict=True)

    def read(self, score: Score) -> None:
        truth, predicted = np.transpose(self.kept)
        matrix = metrics.confusion(truth, predicted, len(score.classes))
        score.metrics["accuracy"] = metrics.accuracy(matrix)
        score.metrics["balanced_accuracy"] = metrics.balanced_accuracy(matrix)


class ShapeBias(Accuracy):
    def read(self, score: Score) -> None:
        data, classes = self.evaluation.data, self.evaluation.classes
        if data.textures:
            shapes, predicted = np.transpose(self.kept)
            textures = np.array([classes.index(data.textures[photo.key]) for photo in data.photos])
            score.metrics |= metrics.shape_bias(shapes, textures, predicted)
