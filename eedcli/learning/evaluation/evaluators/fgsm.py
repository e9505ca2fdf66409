"""The fast gradient sign method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from eedcli.data.labels.mask_values import IGNORE
from eedcli.errors import UsageError
from eedcli.learning.evaluation.evaluators.evaluator import Batch, Evaluator
from eedcli.learning.evaluation.results import Score

if TYPE_CHECKING:
    from eedcli.learning.evaluation.evaluation import Evaluation

FORMS = ("untargeted", "targeted")


def fgsm(
    model: Callable[[Tensor], Tensor], images: Tensor, truth: Tensor, epsilons: Sequence[float]
) -> Iterator[tuple[str, float, Tensor]]:
    """Attacked images, from 0 to 1 like `images`. Epsilons are in grey levels of 255.

    Untargeted climbs the loss of the truth; targeted descends that of the least likely class.
    """
    with torch.enable_grad():
        clean = images.detach().requires_grad_()
        logits = model(clean)
        least_likely = logits.min(1).indices.where(truth != IGNORE, IGNORE)
        # Summed, so that a pixel's gradient does not underflow in a large batch.
        losses = [
            cross_entropy(logits, goal, ignore_index=IGNORE, reduction="sum")
            for goal in (truth, least_likely)
        ]
        ascents = [torch.autograd.grad(loss, clean, retain_graph=True)[0].sign() for loss in losses]
    del logits, losses
    for form, direction in zip(FORMS, (ascents[0], -ascents[1]), strict=True):
        for epsilon in epsilons:
            yield form, epsilon, (images + epsilon / 255 * direction).clamp(0, 1)


class Fgsm(Evaluator):
    """Feeds the attacked predictions to evaluators of the task's own first kind."""

    option = "fgsm"

    def __init__(self, evaluation: "Evaluation") -> None:
        if evaluation.model.saved:
            raise UsageError(f"--fgsm needs a network, and {evaluation.model.source} is none.")
        super().__init__(evaluation)
        attacks = (f"{form}/{epsilon:g}" for form in FORMS for epsilon in evaluation.options.fgsm)
        self._inner = {attack: evaluation.task.evaluators[0](evaluation) for attack in attacks}
        self.state = {attack: inner.state for attack, inner in self._inner.items()}

    def feed(self, batch: Batch) -> None:
        assert batch.model
        truth, epsilons = batch.truth.to(batch.inputs.device).long(), self.evaluation.options.fgsm
        for form, epsilon, attacked in fgsm(batch.model, batch.inputs, truth, epsilons):
            predicted = self.evaluation.task.predict(batch.model, attacked)
            self._inner[f"{form}/{epsilon:g}"].feed(replace(batch, predicted=predicted))

    def merge(self, states: Sequence[Any]) -> None:
        for attack, inner in self._inner.items():
            inner.merge([state[attack] for state in states])

    def read(self, score: Score) -> None:
        metric = self.evaluation.task.accuracy
        for attack, inner in self._inner.items():
            inner.read(attacked := replace(score, metrics={}))
            score.metrics[f"fgsm_accuracy/{attack}"] = attacked.metrics[metric]
            if clean := score.metrics[metric]:
                score.metrics[f"fgsm_relative/{attack}"] = attacked.metrics[metric] / clean
