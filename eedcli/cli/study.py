"""From the flags of `eed train study` to its duplicates and runs."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

from eedcli.cli.console import Progress, show, show_table
from eedcli.cli.duplicate import duplicate_folder
from eedcli.cli.report import Report
from eedcli.cli.training import train_and_report
from eedcli.cluster import Shard, allowed_cores, parse_shard
from eedcli.data.discovery.layouts import CARLA_VERSIONS
from eedcli.data.discovery.selection import layout_given
from eedcli.errors import EedError, UsageError
from eedcli.learning.world import ALONE, join
from eedcli.run.options import Options
from eedcli.run.worker import FAILED
from eedcli.studies.study import Original, Study, load_study
from eedcli.studies.workspace import Workspace, saved_paths


def run_study(
    name: str,
    out: Path,
    data: tuple[str, ...],
    smoke: bool,
    shard: str | None,
    dry_run: bool,
    device: str,
    workers: int | None,
    quiet: bool,
    **said: Any,
) -> None:
    study = load_study(name)
    _tell(study, said)
    space = _workspace(name, study, out, data, smoke)
    share = parse_shard(shard) if shard else Shard()
    runs = share.take(space.runs())
    if dry_run:
        state = {True: "done", False: "to do"}
        rows = [
            ("duplicate", str(space.folder(n)), state[space.is_made(n)])
            for n in space.study.duplicates
        ]
        show_table([*rows, *(("run", str(run.path), state[run.finished]) for run in runs)])
        return
    space.require_data()
    space.check_labels()
    space.save()
    for duplicate in space.study.duplicates:
        _make(space, duplicate, share, device, workers or allowed_cores(), quiet)
    with join(device, workers, ALONE) as world:
        for run in runs:
            train_and_report(
                space.course(run), space.training, run.seed, run.path, world, quiet=quiet
            )
    if not quiet:
        finished = sum(run.finished for run in space.runs())
        show(f"{finished} of {len(space.runs())} runs are done. Then: eed evaluate {out}")


def _tell(study: Study, flags: dict[str, Any]) -> None:
    """A flag is for the dataset that it names, as in `--keep gta5=extra`, or for the only one."""
    for flag, values in flags.items():
        for text in values:
            name, _, value = text.partition("=")
            if name in study.datasets and value:
                names = [name]
            elif flag == "layout" and text.lower() in CARLA_VERSIONS:
                names = [n for n, own in study.datasets.items() if own.layout in (None, "carla")]
                names, value = [n for n in names if study.datasets[n].layout] or names, text
            elif len(study.datasets) == 1:
                names, value = list(study.datasets), text
            else:
                option = f"--{flag.replace('_', '-')}"
                raise UsageError(
                    f"{option}: say which dataset it is for, as in {option} "
                    f"{next(iter(study.datasets))}={text}."
                )
            for name in names:
                own = dict(study.datasets[name])
                new = layout_given(value) if flag == "layout" else value
                own[flag] = (*own[flag], new) if isinstance(own[flag], tuple) else new
                try:
                    study.datasets[name] = Original.model_validate(own)
                except ValueError:
                    raise UsageError(f"--white-level {text} should be from 1 to 65535.") from None


def _workspace(name: str, study: Study, out: Path, data: tuple[str, ...], smoke: bool) -> Workspace:
    if smoke:
        study.seeds, study.preset, study.training, study.model = (
            study.seeds[:1],
            "smoke",
            {},
            "mini",
        )
        for model in study.models.values():
            model.model, model.pretrained = None, False
    if wrong := next((item for item in data if not item.partition("=")[2]), None):
        raise UsageError(f"--data {wrong} should be NAME=PATH.")
    paths = {key: path for key, path in saved_paths(out).items() if key in study.datasets}
    # A shell leaves the ~ in NAME=~/path alone.
    paths |= {item.partition("=")[0]: os.path.expanduser(item.partition("=")[2]) for item in data}
    return Workspace(Path(name).stem, study, out, paths)


def _make(
    space: Workspace, name: str, share: Shard, device: str, workers: int, quiet: bool
) -> None:
    """Every run needs the whole duplicate, and an array's other tasks may not have started. So
    after its own share a task takes on the others', and never waits."""
    operation, source, reading = space.job(name)
    destination = str(space.folder(name))
    for turn in range(share.count):
        shard = Shard((share.index + turn) % share.count, share.count)
        options = Options(
            reading.selection,
            white_level=reading.white_level,
            shard=shard,
            device=device,
            workers=workers,
        )
        with closing(Progress("photographs", quiet=quiet)) as bar:
            report = Report(destination, bar, as_json=False, quiet=quiet)
            summary = duplicate_folder(operation, str(source), destination, options, report, False)
        if summary is None or summary.counts[FAILED]:
            raise EedError(f"The duplicate {name} is incomplete, so nothing was trained.")
        if summary.whole_done == summary.whole:
            return
