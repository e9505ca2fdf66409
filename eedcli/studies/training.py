"""Make a study's duplicates and runs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from eedcli.cluster import Shard
from eedcli.errors import EedError, UsageError
from eedcli.learning.processes import ALONE, join
from eedcli.learning.training.job import TrainingObserver, train
from eedcli.pipeline.execute import Observer, execute
from eedcli.pipeline.options import Options
from eedcli.studies import records
from eedcli.studies.checks import check_run
from eedcli.studies.records import StudyFile
from eedcli.studies.study import load_study
from eedcli.studies.workspace import Workspace


def prepare(
    name: str, out: Path, data: Sequence[str], said: Mapping[str, Sequence[str]], *, smoke: bool
) -> tuple[Workspace, StudyFile]:
    """`data` are NAME=PATH, and `said` the values of the flags that say how to read them."""
    study = load_study(name, said)
    if wrong := next((item for item in data if not item.partition("=")[2]), None):
        raise UsageError(f"--data {wrong} should be NAME=PATH.")
    saved = records.saved_paths(out, Path(name).stem)
    paths = {key: path for key, path in saved.items() if key in study.datasets}
    # A shell leaves the ~ in NAME=~/path alone.
    paths |= {item.partition("=")[0]: os.path.expanduser(item.partition("=")[2]) for item in data}
    file = StudyFile.of(name, said, study)
    return Workspace(Path(name).stem, study, out, paths, is_trial=smoke), file


def work_in(space: Workspace, shard: Shard) -> Iterator[tuple[str, Path, bool]]:
    """What is to be made, where, and whether it has been."""
    yield from (("duplicate", space.folder(n), space.is_made(n)) for n in space.study.duplicates)
    yield from (("run", run.path, space.is_trained(run)) for run in shard.take(space.runs()))


def train_study(
    space: Workspace,
    file: StudyFile,
    options: Options,
    duplicates: Observer,
    runs: TrainingObserver,
) -> int:
    """Returns how many runs of all shards are finished."""
    space.require_data()
    space.check_labels()
    begun = [run for run in space.runs() if run.path.exists()]
    for run in begun:  # Before hours of duplicating, as far as that can be.
        mix = space.study.models[run.model].mix
        space.run_folder(run, with_data=mix.keys() <= space.study.datasets.keys()).check()
    records.claim(space.root)
    if not (begun or any(space.folder(name).exists() for name in space.study.duplicates)):
        records.save(space, file)  # Nothing is there that could refuse it.
    for name in space.study.duplicates:
        _duplicate(space, name, options, duplicates)
    for run in begun:
        check_run(space, run)
    records.save(space, file)
    with join(options.device, options.workers, ALONE) as processes:
        for run in options.shard.take(space.runs()):
            train(space.job(run), space.training, run.seed, run.path, processes, runs)
    return sum(map(space.is_trained, space.runs()))


def _duplicate(space: Workspace, name: str, options: Options, observer: Observer) -> None:
    """Every run needs the whole duplicate, and an array's other tasks may not have started. So
    after its own share a task takes on the others', and never waits."""
    own = options.shard
    for turn in range(own.count):
        shard = Shard((own.index + turn) % own.count, own.count)
        summary = execute(space.plan(name, replace(options, shard=shard)), observer)
        if summary.failed:
            raise EedError(f"The duplicate {name} is incomplete, so nothing was trained.")
        if summary.whole_done == summary.whole:
            return
