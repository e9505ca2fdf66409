from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import Progress, printable, say, show, show_json, show_table
from eedcli.errors import UsageError

if TYPE_CHECKING:
    from eedcli.learning.data import DataOptions
    from eedcli.report.export import Report


class _ManyAfterOn(click.Command):
    """Lets `--on` take all the paths that follow it, which click's options cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        taking = False
        for argument in args:
            is_flag = argument.startswith("-")
            if taking and not is_flag and spread[-1] != "--on":
                spread.append("--on")
            taking = argument.partition("=")[0] == "--on" if is_flag else taking
            spread.append(argument)
        return super().parse_args(ctx, spread)


def _numbers(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, ...]:
    try:
        values = tuple(map(float, text.split(","))) if text else ()
    except ValueError:
        raise click.BadParameter("should be numbers with commas between them") from None
    if param.name == "fgsm" and not all(value == 0 or 0.1 <= value <= 255 for value in values):
        raise click.BadParameter("epsilon is in grey levels up to 255, as in 2,4,8,16")
    if (
        param.name == "cue_means"
        and values
        and not (len(values) == 2 and all(0 < v <= 1 for v in values))
    ):
        raise click.BadParameter("should be two shares above 0 and up to 1, as in 0.3,0.6")
    return values


@click.command(cls=_ManyAfterOn)
@click.argument("models", nargs=-1, required=True, metavar="MODEL...|STUDY_DIR")
@click.option("--on", multiple=True, type=shared.EXISTING, metavar="DATA...", help="The datasets.")
@shared.classes_flag
@click.option(
    "--fgsm", metavar="EPS,...", callback=_numbers, help="Attack, by so many grey levels."
)
@click.option("--segments", is_flag=True, help="Segment IoU against boundary visibility.")
@click.option(
    "--pooling",
    type=click.Choice(["mean", "max"]),
    default="mean",
    show_default=True,
    help="How ImageNet's classes merge into Geirhos' 16.",
)
@click.option(
    "--cue-means",
    metavar="S,T",
    callback=_numbers,
    help="Mean qualities on diffused and shuffled data, to score the cues of a single model.",
)
@shared.sample_flags
@click.option("--out", type=click.Path(path_type=Path), help="A folder for tables and figures.")
@click.option("--shard", type=click.Choice(["slurm"]), help="srun's tasks evaluate together.")
@shared.device_flag
@shared.workers_flag
@shared.json_flag
@shared.quiet_flag
def evaluate(
    models: tuple[str, ...],
    on: tuple[Path, ...],
    classes: str | None,
    fgsm: tuple[float, ...],
    segments: bool,
    pooling: str,
    cue_means: tuple[float, float],
    data_options: "DataOptions",
    out: Path | None,
    shard: str | None,
    device: str,
    workers: int | None,
    as_json: bool,
    quiet: bool,
) -> None:
    """Score models on datasets, or write the report of a study.

    MODEL is a run's folder, timm:NAME, py:module:function, py:file.py:function, or
    predictions:DIR with saved masks.
    """
    shared.need_train_extra()
    from eedcli.data.labels.classes import chosen_classes
    from eedcli.files import check_outside
    from eedcli.learning.data import DataOptions
    from eedcli.learning.evaluation.evaluation import EvaluationOptions
    from eedcli.learning.evaluation.matrix import evaluate_models
    from eedcli.learning.processes import join
    from eedcli.report.export import check_folder, report_of, write_report
    from eedcli.studies.assessment import study_reports

    options = EvaluationOptions(
        chosen_classes(classes), tuple(sorted(set(fgsm))), segments, pooling
    )
    if out and on:
        check_folder(out)
        check_outside(out, on)
    if not on and (options != EvaluationOptions() or data_options != DataOptions() or cue_means):
        raise UsageError("Give --on DATA. A study's own evaluation is set in its file.")
    with (
        join(device, workers, shard) as processes,
        closing(Progress("evaluations", quiet=quiet or not processes.leads)) as bar,
    ):
        reports: Iterable[tuple[Report, Path | None]]
        if on:
            results = evaluate_models(models, on, data_options, options, processes, bar.advance)
            results.cue_means = cue_means or None
            reports = [(report_of(results, with_figures=bool(out) and processes.leads), out)]
        else:
            reports = study_reports(list(map(Path, models)), out, processes, bar.advance)
        for report, folder in reports:
            bar.restart()
            if processes.leads:
                if folder:
                    write_report(report, folder)
                _print(report, folder, as_json=as_json, quiet=quiet)


def _print(report: "Report", folder: Path | None, *, as_json: bool, quiet: bool) -> None:
    from eedcli.learning.data import samples_text

    results = report.results
    if as_json:
        show_json(results.to_json())
    for table in () if as_json else report.tables:
        show(table.title)
        show_table(table.rows, table.header)
        show("")
    if quiet:
        return
    for data in results.datasets:
        score = results.cells[results.models[0], data].first
        say(printable(f"{data}: {samples_text(score.samples, score.split, score.skipped)}"))
    if results.cues and not results.cue_decomposition():
        say(
            "A cue decomposition needs an original with duplicates of the same samples, and a "
            "second model or --cue-means."
        )
    if folder:
        say(printable(f"Wrote {folder / 'report.html'}, with its tables and figures beside it."))
