from contextlib import closing
from pathlib import Path

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import show, show_table


@click.command()
@click.argument("name", metavar="NAME|FILE")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The study's folder.")
@click.option("--data", multiple=True, metavar="NAME=PATH", help="Where a dataset is. Repeatable.")
@click.option("--layout", multiple=True, metavar="[DATASET=]NAME|FILE", help="Repeatable.")
@click.option("--images", multiple=True, metavar="[DATASET=]GLOB", help="Repeatable.")
@click.option("--keep", multiple=True, metavar="[DATASET=]GLOB", help="Repeatable.")
@click.option("--white-level", multiple=True, metavar="[DATASET=]N", help="Repeatable.")
@click.option("--smoke", is_flag=True, help="A trial: one seed, mini, two steps, eight samples.")
@click.option("--shard", metavar="I/N|slurm", help="Do one share of the work; I counts from 0.")
@shared.dry_run_flag
@shared.device_flag
@shared.workers_flag
@shared.quiet_flag
def study(
    name: str,
    out: Path,
    data: tuple[str, ...],
    smoke: bool,
    shard: str | None,
    dry_run: bool,
    device: str,
    workers: int | None,
    quiet: bool,
    **about_datasets: tuple[str, ...],
) -> None:
    """Make a study's missing duplicates and runs. `eed presets` lists the studies.

    Then `eed evaluate DIR` writes its report.
    """
    from eedcli.cli.printer import DuplicatePrinter, TrainingPrinter
    from eedcli.studies import training

    space, file = training.prepare(name, out, data, about_datasets, smoke=smoke)
    options = shared.pipeline_options(shard=shard, device=device, workers=workers)
    if dry_run:
        work = training.work_in(space, options.shard)
        show_table((kind, str(path), "done" if done else "to do") for kind, path, done in work)
        return
    with (
        closing(DuplicatePrinter(None, as_json=False, quiet=quiet)) as duplicates,
        closing(TrainingPrinter(quiet=quiet)) as runs,
    ):
        finished = training.train_study(space, file, options, duplicates, runs)
    if not quiet:
        show(f"{finished} of {len(space.runs())} runs are done. Then: eed evaluate {out}")
