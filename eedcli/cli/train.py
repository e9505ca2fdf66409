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
        click.option(
            "--out", required=True, type=click.Path(path_type=Path), help="The run's folder."
        ),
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
@shared.selection_flags
@_training_flags
def texture(data: tuple[Path, ...], layers: int, **flags: Any) -> None:
    """Train the autoencoder of `eed texturize` on any photographs."""
    from eedcli.cli.training import reading_from, run_training
    from eedcli.learning.texture import TextureCourse

    run_training(TextureCourse(data, reading_from(flags), layers), **flags)


@train.command()
@click.argument("data", nargs=-1, required=True, type=shared.EXISTING)
@shared.styles_flag
@shared.encoder_flag
@click.option("--weights", type=shared.EXISTING, help="An earlier run to start from.")
@click.option(
    "--style-weight",
    default=30.0,
    show_default=True,
    type=click.FloatRange(1e-3, 1e4),
    help="Of the style loss, against the content loss.",
)
@shared.selection_flags
@_training_flags
def adain(data: tuple[Path, ...], **flags: Any) -> None:
    """Train the decoder of `eed stylize` on any photographs, and paintings if you have some."""
    from eedcli.cli.training import reading_from, run_training
    from eedcli.learning.adain import AdainCourse

    own = {name: flags.pop(name) for name in ("styles", "encoder", "weights", "style_weight")}
    run_training(AdainCourse(data, reading_from(flags), **own), **flags)


def _supervised(kind: str, summary: str, models: str) -> None:
    @train.command(
        kind, help=f"{summary}\n\nDATA=WEIGHT draws each example from DATA by that chance."
    )
    @click.argument("data", nargs=-1, required=True, metavar="DATA[=WEIGHT]...")
    @click.option("--model", metavar="NAME", help=f"{models}.")
    @shared.classes_flag
    @click.option("--pretrained", is_flag=True, help="Start from an ImageNet backbone.")
    @click.option("--texturize", metavar="STRENGTH", help="Texturize each example anew.")
    @shared.reading_flags
    @_training_flags
    def command(**flags: Any) -> None:
        from eedcli.cli.training import run_training, supervised_course

        run_training(supervised_course(kind, flags), **flags)


_supervised("classify", "Train a classifier.", "resnet34 (default), any of timm's, or mini")
_supervised(
    "segment",
    "Train a semantic segmenter.",
    "deeplabv3plus (default), segformer-b1, fpn-vgg16, fcn-vgg16, deeplabv2-resnet101 or mini",
)
_supervised(
    "detect",
    "Train an object detector.",
    "faster-rcnn-resnet50-fpn (default), faster-rcnn-vgg11, faster-rcnn-vgg19 or mini",
)


@train.command()
@click.argument("name", metavar="NAME|FILE")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The study's folder.")
@click.option("--data", multiple=True, metavar="NAME=PATH", help="Where a dataset is. Repeatable.")
@click.option("--layout", multiple=True, metavar="[DATASET=]NAME|FILE", help="Repeatable.")
@click.option("--images", multiple=True, metavar="[DATASET=]GLOB", help="Repeatable.")
@click.option("--keep", multiple=True, metavar="[DATASET=]GLOB", help="Repeatable.")
@click.option("--white-level", multiple=True, metavar="[DATASET=]N", help="Repeatable.")
@click.option("--smoke", is_flag=True, help="One seed, the mini model and two training steps.")
@click.option("--shard", metavar="I/N|slurm", help="Do one share of the work; I counts from 0.")
@shared.dry_run_flag
@shared.device_flag
@shared.workers_flag
@shared.quiet_flag
def study(**flags: Any) -> None:
    """Make a study's missing duplicates and runs. `eed presets` lists the studies.

    Then `eed evaluate DIR` writes its report.
    """
    from eedcli.cli.study import run_study

    run_study(**flags)
