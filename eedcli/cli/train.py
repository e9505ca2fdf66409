"""`eed train` and its kinds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from eedcli.cli import flags as shared


@click.group()
def train() -> None:
    """Train a model, or all the models of a study."""
    shared.need_train_extra()


def _training_flags(command: Callable[..., None]) -> Callable[..., None]:
    return shared.stacked(
        command,
        click.option("--out", required=True, type=click.Path(path_type=Path), help="The run's folder."),
        click.option("--preset", metavar="NAME|FILE", help="Schedule and augmentation; try smoke."),
        click.option("--epochs", metavar="N"),
        click.option("--iterations", metavar="N", help="In place of --epochs."),
        click.option("--batch-size", metavar="N", help="Over all processes together."),
        click.option("--learning-rate", metavar="RATE"),
        click.option("--size", metavar="PX", help="Of a training crop."),
        click.option("--shard", type=click.Choice(["slurm"]), help="srun's tasks train one model."),
        shared.device_flag,
        shared.workers_flag,
        shared.seed_flag,
        shared.quiet_flag,
    )


@train.command()
@click.argument("data", nargs=-1, required=True, type=shared.EXISTING)
@click.option("--layers", default=2, show_default=True, type=click.IntRange(2, 4))
@_training_flags
def texture(data: tuple[Path, ...], layers: int, **flags: Any) -> None:
    """Train the autoencoder of `eed texturize` on any photographs."""
    from eedcli.cli.training import run_training
    from eedcli.learning.texture import TextureCourse

    run_training(TextureCourse(data, layers), **flags)


@train.command()
@click.argument("data", nargs=-1, required=True, type=shared.EXISTING)
@shared.styles_flag
@shared.encoder_flag
@_training_flags
def adain(data: tuple[Path, ...], styles: Path | None, encoder: str | None, **flags: Any) -> None:
    """Train the decoder of `eed stylize` on any photographs, and paintings if you have some."""
    from eedcli.cli.training import run_training
    from eedcli.learning.adain import AdainCourse

    run_training(AdainCourse(data, styles, encoder), **flags)
