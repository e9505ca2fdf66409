from eedcli.errors import EedError
from eedcli.learning.evaluation import metrics
from eedcli.learning.evaluation.evaluators.evaluator import Evaluator
from eedcli.learning.evaluation.results import Score


class BoxPrecision(Evaluator):
    def read(self, score: Score) -> None:
        truths, detections = zip(*self.kept, strict=True)
        if not (found := metrics.coco_scores(truths, detections, len(score.classes))):
            raise EedError("No box has a class that counts, so there is nothing to measure.")
        score.metrics |= found
