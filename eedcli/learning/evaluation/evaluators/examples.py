from collections.abc import Iterable

import numpy as np
from PIL import Image

from eedcli.learning.evaluation.evaluators.evaluator import Batch, Evaluator
from eedcli.learning.evaluation.results import Comparison, Score

TILE_WIDTH = 320
_COUNT = 2


class Examples(Evaluator):
    """Small pictures of a few photographs, with their truth and prediction."""

    def measure(self, batch: Batch) -> Iterable[Comparison]:
        count = len(self.evaluation.data)
        if (
            batch.indices[0]
            in range(count // (2 * _COUNT), count, max(1, count // _COUNT))[:_COUNT]
        ):
            pixels = np.asarray(batch.images[0])
            zoom = min(1, TILE_WIDTH / pixels.shape[1])
            size = round(pixels.shape[1] * zoom), max(1, round(pixels.shape[0] * zoom))
            photo = Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
            truth, predicted = np.asarray(batch.truth[0]), batch.predicted[0]
            drawn = self.evaluation.task.draw(photo, truth, predicted, zoom)
            yield Comparison(*map(np.asarray, (photo, *drawn)))

    def read(self, score: Score) -> None:
        score.examples = self.kept
