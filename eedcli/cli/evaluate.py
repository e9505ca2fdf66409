from pathlib import Path
from typing import Any

import click

from eedcli.cli import flags as shared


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
@shared.reading_flags
@click.option("--out", type=click.Path(path_type=Path), help="A folder for tables and figures.")
@click.option("--shard", type=click.Choice(["slurm"]), help="srun's tasks evaluate together.")
@shared.device_flag
@shared.workers_flag
@shared.json_flag
@shared.quiet_flag
def evaluate(**flags: Any) -> None:
    """Score models on datasets, or write the report of a study.

    MODEL is a run's folder, timm:NAME, py:module:function, or predictions:DIR with saved masks.
    """
    shared.need_train_extra()
    from eedcli.cli.evaluation import run_evaluation

    run_evaluation(**flags)
