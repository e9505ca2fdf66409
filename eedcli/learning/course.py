"""From what is to be learned to a finished run."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch

from eedcli.data.tree import File
from eedcli.errors import UsageError
from eedcli.files import check_outside, digest
from eedcli.learning.labelled import Reading
from eedcli.learning.loop import Lesson, Progress, fit
from eedcli.learning.run_folder import RunFolder
from eedcli.learning.world import World
from eedcli.run.opening import open_data
from eedcli.settings import Training


class Course(ABC):
    """A lesson that is not built yet: a finished run is recognised without making its model."""

    kind: str
    sources: Sequence[Path]

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Everything besides the settings that decides the weights."""

    @abstractmethod
    def lesson(self, training: Training) -> Lesson: ...


def train(
    course: Course, training: Training, seed: int, out: Path, world: World, progress: Progress
) -> bool:
    """Start or resume. False if the run had finished before."""
    check_outside(out, course.sources)
    description = {"kind": course.kind, "seed": seed, "training": training.model_dump()}
    run = RunFolder(out, description | course.describe())
    run.check()
    if world.gather(run.finished)[0]:
        run.tidy()
        return False
    torch.manual_seed(seed)
    lesson = course.lesson(training)
    each, rest = divmod(training.batch_size, world.shard.count)
    if rest or each < lesson.smallest_batch:
        raise UsageError(
            f"--batch-size {training.batch_size} should give each of the {world.shard.count} "
            f"process(es) the same number of examples, and at least {lesson.smallest_batch}."
        )
    run.claim()
    fit(lesson, training, seed, run, world, progress)
    return True


def photographs_in(paths: Iterable[Path], reading: Reading) -> list[File]:
    datasets = (open_data(path, reading.selection).dataset.refuse_doubt() for path in paths)
    return [photo for dataset in datasets for photo in dataset.photos]


def fingerprint(files: Iterable[File]) -> str:
    """Of names and sizes, so that a copy on a node's own disk counts as the same data."""
    return digest(os.fsencode("\0".join(f"{file.key}\0{file.size}" for file in files)))[:16]
