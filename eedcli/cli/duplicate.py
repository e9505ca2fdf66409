"""From a dataset command's flags to a run of the pipeline."""

import os
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from eedcli import devices, presets
from eedcli.cli.console import Progress
from eedcli.cli.report import Report
from eedcli.cluster import Shard, allowed_cores, parse_shard
from eedcli.data.discovery.selection import Selection
from eedcli.errors import UsageError
from eedcli.run import single
from eedcli.run.journal import TRANSFORMED
from eedcli.run.listing import parse_list
from eedcli.run.operation import Operation
from eedcli.run.options import Options
from eedcli.run.pipeline import Summary, execute
from eedcli.run.plan import make_plan
from eedcli.run.worker import FAILED, Result


def settings_from(kind: type[presets.S], flags: dict[str, Any]) -> presets.S:
    """Takes the preset and the method's own flags out of `flags`."""
    own = {name: flags.pop(name) for name in kind.model_fields if name in flags}
    return presets.load(kind, flags.pop("preset"), **own)


def make_duplicate(
    operation: Operation,
    src: str,
    dst: str,
    dry_run: bool,
    as_json: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    if not dst:
        raise UsageError("DST is empty. Is a shell variable unset?")
    options = options_from(**flags)
    report = Report(dst, Progress("photographs", quiet=quiet), as_json=as_json, quiet=quiet)
    with closing(report.bar):
        if src != single.STREAM and os.path.isdir(src):
            summary = duplicate_folder(operation, src, dst, options, report, dry_run)
            if summary and summary.counts[FAILED]:
                raise SystemExit(1)
        else:
            _image(operation, src, dst, options, report, dry_run)


def options_from(
    layout: str | None = None,
    images: tuple[str, ...] = (),
    keep: tuple[str, ...] = (),
    files_from: BinaryIO | None = None,
    shard: str | None = None,
    workers: int | None = None,
    **same_names: Any,
) -> Options:
    return Options(
        selection=Selection.of(layout, images, keep),
        only=parse_list(files_from.read()) if files_from else None,
        shard=Shard() if shard is None else parse_shard(shard),
        workers=workers or allowed_cores(),
        **same_names,
    )


def _devices(operation: Operation, options: Options) -> list[str]:
    return devices.choose(options.device) if operation.uses_device else [devices.CPU]


def duplicate_folder(
    operation: Operation, src: str, dst: str, options: Options, report: Report, dry_run: bool
) -> Summary | None:
    if dst == single.STREAM:
        raise UsageError("Only one image can go to standard output, and SRC is a folder.")
    plan = make_plan(operation, Path(src), Path(dst), options)
    if dry_run:
        report.dry_run(plan)
        return None
    chosen = _devices(operation, options)
    report.begin(plan, chosen)
    summary = execute(plan, chosen, report)
    report.end(summary, options.shard)
    return summary


def _image(
    operation: Operation, src: str, dst: str, options: Options, report: Report, dry_run: bool
) -> None:
    paths = single.targets(operation, src, dst, options)
    if dst == single.STREAM and report.as_json:
        raise UsageError("--json and the image cannot both go to standard output.")
    if dry_run:
        report.dry_run_of_image(src, list(paths.values()))
        return
    device = _devices(operation, options)[0]
    report.bar.started = time.monotonic()
    single.transform_one(
        operation, src, paths, options, device, partial(report.bar.advance, total=1)
    )
    if dst != single.STREAM:
        report.result(Result(src, TRANSFORMED, list(paths.values())))
        report.end(Summary(Counter({TRANSFORMED: 1}), 1, 1), options.shard)
