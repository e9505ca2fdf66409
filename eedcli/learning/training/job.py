"""From what is to be learned to a finished run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import torch

from eedcli.data.digests import digests
from eedcli.data.tree import File
from eedcli.errors import UsageError
from eedcli.files import check_outside, fingerprint
from eedcli.learning.data import DataOptions
from eedcli.learning.identity import SampleIds, names_and_sizes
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

    def samples(self) -> SampleIds | None:
        """Those that it must not be scored on."""
        return None

    @abstractmethod
    def build(self, training: Training) -> TrainingModule: ...


class TrainingObserver(Protocol):
    def begin(self) -> None: ...

    def step(self, done: int, steps: int, loss: float) -> None: ...

    def end(self, out: Path, *, trained: bool) -> None:
        """Not `trained` if the run had finished before."""


def describe_run(kind: str, training: Training, seed: int) -> dict[str, Any]:
    return {"kind": kind, "seed": seed, "training": training.model_dump()}


def train(
    job: TrainingJob,
    training: Training,
    seed: int,
    out: Path,
    processes: Processes,
    observer: TrainingObserver,
) -> None:
    """Start or resume."""
    observer.begin()
    check_outside(out, job.sources)
    run = RunFolder(out, describe_run(job.kind, training, seed) | job.describe())
    run.check()
    if processes.gather(run.finished)[0]:
        run.tidy()
        with suppress(OSError):  # A finished run may be read-only.
            run.keep_samples(job.samples())
        return observer.end(out, trained=False)
    torch.manual_seed(seed)
    module = job.build(training)
    each, rest = divmod(training.batch_size, processes.shard.count)
    if rest or each < module.smallest_batch:
        raise UsageError(
            f"--batch-size {training.batch_size} should give each of the {processes.shard.count} "
            f"process(es) the same number of examples, and at least {module.smallest_batch}."
        )
    run.claim(job.samples())
    fit(module, training, seed, run, processes, observer.step)
    observer.end(out, trained=True)


def photographs_in(paths: Iterable[Path], options: DataOptions) -> list[File]:
    datasets = (open_data(path, options.selection).dataset.refuse_doubt() for path in paths)
    return [photo for dataset in datasets for photo in dataset.photos]


def describe_photographs(files: Sequence[File]) -> dict[str, str]:
    return {"data": names_and_sizes(files), "content": fingerprint(digests(files))}
