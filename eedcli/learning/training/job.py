"""From what is to be learned to a finished run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch

from eedcli.data.tree import File
from eedcli.errors import UsageError
from eedcli.files import check_outside, fingerprint
from eedcli.learning.data import DataOptions
from eedcli.learning.processes import Processes
from eedcli.learning.training.loop import TrainingModule, fit
from eedcli.learning.training.run_folder import RunFolder
from eedcli.pipeline.opening import open_data
from eedcli.settings import Training


class TrainingJob(ABC):
    """What is to be trained. A finished run is recognised without making its model."""

    kind: str
    sources: Sequence[Path]

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Everything besides the settings that decides the weights."""

    def summary(self) -> list[str]:
        """Of its data, for the user."""
        return []

    @abstractmethod
    def build(self, training: Training) -> TrainingModule: ...


class TrainingObserver(Protocol):
    def step(self, done: int, steps: int, loss: float) -> None: ...

    def end(self, out: Path, *, trained: bool) -> None:
        """Not `trained` if the run had finished before."""


def train(
    job: TrainingJob,
    training: Training,
    seed: int,
    out: Path,
    processes: Processes,
    observer: TrainingObserver,
) -> None:
    """Start or resume."""
    check_outside(out, job.sources)
    description = {"kind": job.kind, "seed": seed, "training": training.model_dump()}
    run = RunFolder(out, description | job.describe())
    run.check()
    if processes.gather(run.finished)[0]:
        run.tidy()
        return observer.end(out, trained=False)
    torch.manual_seed(seed)
    module = job.build(training)
    each, rest = divmod(training.batch_size, processes.shard.count)
    if rest or each < module.smallest_batch:
        raise UsageError(
            f"--batch-size {training.batch_size} should give each of the {processes.shard.count} "
            f"process(es) the same number of examples, and at least {module.smallest_batch}."
        )
    run.claim()
    fit(module, training, seed, run, processes, observer.step)
    observer.end(out, trained=True)


def photographs_in(paths: Iterable[Path], options: DataOptions) -> list[File]:
    datasets = (open_data(path, options.selection).dataset.refuse_doubt() for path in paths)
    return [photo for dataset in datasets for photo in dataset.photos]


def files_fingerprint(files: Iterable[File]) -> str:
    """Of names and sizes, so that a copy on a node's own disk counts as the same data."""
    return fingerprint(f"{file.key}\0{file.size}" for file in files)[:16]
