"""The one training loop.

Nothing random has a state to save: the order, each example's augmentation and each step's dropout
are seeded by their position. So a resumed run goes on exactly as an unbroken one.
"""

import math
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import default_collate

from eedcli.errors import STOP_SIGNALS, EedError, Stopped
from eedcli.learning.loading import load_ahead
from eedcli.learning.processes import Processes
from eedcli.learning.training.optimizers import make_optimizer
from eedcli.learning.training.run_folder import LogRow, RunFolder
from eedcli.settings import Training
from eedcli.weights.files import Arrays

CHECKPOINT_SECONDS = 60
_LOG_ROWS = 500
_MAX_STEPS_PER_ROW = 20

Progress = Callable[[int, int, float], None]
"""Steps done, steps in all, latest loss."""


class TrainingModule(ABC):
    """A model, and what it learns from."""

    model: nn.Module
    size: int
    """Examples in an epoch."""
    smallest_batch = 1

    @abstractmethod
    def example(self, index: int, rng: np.random.Generator) -> Any: ...

    @abstractmethod
    def loss(self, model: nn.Module, batch: Any, device: torch.device) -> Tensor: ...

    def collate(self, examples: list[Any]) -> Any:
        return default_collate(examples)

    def arrays(self) -> Arrays:
        return {k: v.cpu().contiguous().numpy() for k, v in self.model.state_dict().items()}


class _Batches:
    """Indexed by step. The epochs follow one another without a break, so every batch is full."""

    def __init__(
        self, module: TrainingModule, batch_size: int, seed: int, processes: Processes
    ) -> None:
        self.module, self.batch_size, self.seed, self.shard = (
            module,
            batch_size,
            seed,
            processes.shard,
        )

    def __getitem__(self, step: int) -> Any:
        positions = self.shard.take(range(step * self.batch_size, (step + 1) * self.batch_size))
        return self.module.collate(list(map(self._example, positions)))

    def _example(self, position: int) -> Any:
        epoch, place = divmod(position, self.module.size)
        index = int(_order(self.module.size, self.seed, epoch)[place])
        return self.module.example(index, _rng(self.seed, 1, position))


def _rng(seed: int, *position: int) -> np.random.Generator:
    return np.random.default_rng([seed, *position])


@lru_cache(maxsize=2)
def _order(size: int, seed: int, epoch: int) -> Any:
    return _rng(seed, 0, epoch).permutation(size)


def total_steps(training: Training, size: int) -> int:
    return training.iterations or math.ceil(training.epochs * size / training.batch_size)


def learning_rate(training: Training, step: int, steps: int) -> float:
    warm = math.ceil(training.warmup * steps)
    if step < warm:
        return training.learning_rate * (step + 1) / (warm + 1)
    done = (step - warm) / (steps - warm)
    left = (1 - done) ** 0.9 if training.decay == "poly" else (1 + math.cos(math.pi * done)) / 2
    return float(training.learning_rate * left)


def fit(
    module: TrainingModule,
    training: Training,
    seed: int,
    run: RunFolder,
    processes: Processes,
    progress: Progress,
) -> None:
    model = module.model.to(processes.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = make_optimizer(model, training)
    first, log, losses = 0, list[LogRow](), list[Tensor]()
    if checkpoint := run.load_checkpoint():
        model.load_state_dict(checkpoint["model"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        first, log = checkpoint["step"], checkpoint["log"]
    trained = _distributed(model, processes) if processes.shard.count > 1 else model
    steps = total_steps(training, module.size)
    steps_per_row = min(_MAX_STEPS_PER_ROW, math.ceil(steps / _LOG_ROWS))
    saved_at = time.monotonic()

    def save(step: int) -> None:
        if processes.leads:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            run.save_checkpoint(state | {"step": step, "log": log})

    batches = _Batches(module, training.batch_size, seed, processes)
    with _Deferred() as stop:
        for step, batch in enumerate(
            load_ahead(batches.__getitem__, range(first, steps), processes), first
        ):
            torch.manual_seed(_rng(seed, 2, step, processes.shard.index).integers(2**62))
            rate = learning_rate(training, step, steps)
            for group in optimizer.param_groups:
                group["lr"] = rate
            with processes.autocast(training.precision):
                loss = module.loss(trained, batch, processes.device)
            loss.backward()
            if training.clip_gradients:
                nn.utils.clip_grad_norm_(model.parameters(), training.clip_gradients, foreach=True)
            optimizer.step()
            model.zero_grad()
            losses.append(loss.detach())
            done = step + 1
            # Reading the loss waits for the device, so it is done only once a row.
            if done % steps_per_row == 0 or done == steps or (stop.signal and trained is model):
                states = processes.gather((torch.stack(losses).mean().item(), stop.signal))
                mean, losses = float(np.mean([state[0] for state in states])), []
                if not math.isfinite(mean):
                    raise _diverged(done)
                log.append((done, done * training.batch_size / module.size, mean, rate))
                progress(done, steps, mean)
                if stopped := max(state[1] for state in states):
                    save(done)
                    processes.gather(None)
                    raise Stopped(stopped)
                if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    save(done)
                    saved_at = time.monotonic()
    if not all(value.isfinite().all() for value in model.state_dict().values()):
        raise _diverged(steps)
    if processes.leads:
        run.finish(module.arrays(), log)
    processes.gather(None)


def _diverged(step: int) -> EedError:
    return EedError(
        f"The loss diverged by step {step}, so no weights were written. Start again in a new "
        "--out with a lower --learning-rate."
    )


def _distributed(model: nn.Module, processes: Processes) -> nn.Module:
    if processes.device.type == "cuda":
        from timm.layers import convert_sync_batchnorm

        # torch's own converter drops the activations that timm keeps inside its norm layers.
        model = convert_sync_batchnorm(model)
    return DistributedDataParallel(model, find_unused_parameters=True)


class _Deferred:
    """Holds back the signals that stop a run, until a step has ended and can be saved."""

    signal = 0

    def __enter__(self) -> "_Deferred":
        self._before = {number: signal.signal(number, self._note) for number in STOP_SIGNALS}
        return self

    def _note(self, number: int, frame: object) -> None:
        self.signal = number

    def __exit__(self, *error: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)
