"""The fast gradient sign method."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from eedcli.data.labels.mask_values import IGNORE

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
