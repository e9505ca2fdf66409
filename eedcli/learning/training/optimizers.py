"""The optimizers that a training preset can name."""

from typing import Any

import torch
from torch import Tensor, nn

from eedcli.settings import Training


class _MuonAndAdamW:
    """Muon for the convolutions' kernels, at the step size that AdamW takes for all else."""

    def __init__(self, learned: list[nn.Parameter], training: Training) -> None:
        self._kernels = [p for p in learned if p.ndim == 4]
        self._matrices = [_matrix(kernel) for kernel in self._kernels]
        rate, decay = training.learning_rate, training.weight_decay
        muon = torch.optim.Muon(
            self._matrices, rate, decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )
        self._parts = muon, _adamw([p for p in learned if p.ndim != 4], training)

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        return [group for part in self._parts for group in part.param_groups]

    def step(self) -> None:
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for part in self._parts:
            part.step()

    def state_dict(self) -> dict[str, Any]:
        return {"parts": [part.state_dict() for part in self._parts]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, saved in zip(self._parts, state["parts"], strict=True):
            part.load_state_dict(saved)


def _matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, since torch's Muon takes only matrices."""
    return kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1)


def _groups(learned: list[nn.Parameter], training: Training) -> list[dict[str, Any]]:
    return [
        {"params": [p for p in learned if p.ndim > 1], "weight_decay": training.weight_decay},
        {"params": [p for p in learned if p.ndim <= 1], "weight_decay": 0.0},
    ]


def _adamw(learned: list[nn.Parameter], training: Training) -> torch.optim.Optimizer:
    return torch.optim.AdamW(_groups(learned, training), training.learning_rate, fused=True)


def make_optimizer(model: nn.Module, training: Training) -> torch.optim.Optimizer | _MuonAndAdamW:
    """For a model that is already on its device, with channels last."""
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if training.optimizer == "sgd":
        groups = _groups(learned, training)
        return torch.optim.SGD(groups, training.learning_rate, momentum=0.9, fused=True)
    return (_MuonAndAdamW if training.optimizer == "muon" else _adamw)(learned, training)
