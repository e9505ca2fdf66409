"""`eed train` and its kinds."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import printable, say
from eedcli.cli.study import study
from eedcli.errors import UsageError

if TYPE_CHECKING:
    from eedcli.learning.data import DataOptions
    from eedcli.learning.training.job import TrainingJob

Trainer = Callable[["TrainingJob"], None]
Mix = list[tuple[Path, float]]


@click.group(commands=[study])
def train() -> None:
    """Train a model, or all the models of a study."""
    shared.need_train_extra()


def _trainer(
    out: Path,
    preset: str | None,
    epochs: str | None,
    iterations: str | None,
    batch_size: str | None,
    learning_rate: str | None,
    size: str | None,
    shard: str | None,
    device: str,
    workers: int | None,
    seed: int,
    quiet: bool,
) -> Trainer:
    if epochs and iterations:
        raise UsageError("Give --epochs or --iterations, not both.")
    length = {"epochs": epochs, "iterations": iterations}
    overrides = length | {"batch_size": batch_size, "learning_rate": learning_rate, "size": size}

    def run(job: "TrainingJob") -> None:
        from eedcli import presets
        from eedcli.cli.printer import TrainingPrinter
        from eedcli.learning.processes import join
        from eedcli.learning.training.job import train
        from eedcli.settings import Training

        for line in () if quiet else job.summary():
            say(printable(line))
        training = presets.load(Training, preset, job.kind, **overrides)
        with (
            join(device, workers, shard) as processes,
            closing(TrainingPrinter(quiet=quiet or not processes.leads)) as printer,
        ):
            train(job, training, seed, out, processes, printer)

    return run


_training_flags = shared.bundled(
    "trainer",
    _trainer,
    click.option("--out", required=True, type=click.Path(path_type=Path), help="The run's folder."),
    click.option("--preset", metavar="NAME|FILE", help="Schedule and augmentation; try smoke."),
    click.option("--epochs", metavar="N"),
    click.option("--iterations", metavar="N", help="In place of --epochs."),
    click.option("--batch-size", metavar="N", help="Over all processes together."),
    click.option("--learning-rate", metavar="RATE"),
    click.option("--size", metavar="PX", help="Of a training crop."),
    click.option("--shard", type=click.Choice(["slurm"]), help="srun's tasks train one model."),
    *shared.COMPUTING,
    shared.quiet_flag,
)


@train.command()
@click.argument("data", nargs=-1, required=True, type=shared.EXISTING)
@click.option("--layers", default=2, show_default=True, type=click.IntRange(2, 4))
@shared.photograph_flags
@_training_flags
def texture(
    data: tuple[Path, ...], layers: int, data_options: "DataOptions", trainer: Trainer
) -> None:
    """Train the autoencoder of `eed texturize` on any photographs."""
    from eedcli.learning.training.texture import TextureJob

    trainer(TextureJob(data, data_options, layers))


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
@shared.photograph_flags
@_training_flags
def adain(
    data: tuple[Path, ...],
    styles: Path | None,
    encoder: str | None,
    weights: Path | None,
    style_weight: float,
    data_options: "DataOptions",
    trainer: Trainer,
) -> None:
    """Train the decoder of `eed stylize` on any photographs, and paintings if you have some."""
    from eedcli.learning.training.adain import AdainJob

    trainer(AdainJob(data, data_options, styles, encoder, weights, style_weight))


def _with_weight(text: str) -> tuple[Path, float | None]:
    path, _, weight = text.rpartition("=")
    if not path or os.path.exists(text):
        return Path(text), None
    with suppress(ValueError):
        if 0 < float(weight) < math.inf:
            return Path(path), float(weight)
    raise UsageError(f"{text} is neither a folder nor DATA=WEIGHT with a weight above 0.")


def _weighted(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> Mix:
    mix = [_with_weight(text) for text in texts]
    if len({weight is None for _, weight in mix}) > 1:
        raise UsageError("Give every DATA a weight, or none.")
    return [(path, weight or 1) for path, weight in mix]


def _supervised(kind: str, summary: str, models: str) -> None:
    @train.command(
        kind, help=f"{summary}\n\nDATA=WEIGHT draws each example from DATA by that chance."
    )
    @click.argument("data", nargs=-1, required=True, metavar="DATA[=WEIGHT]...", callback=_weighted)
    @click.option("--model", metavar="NAME", help=f"{models}.")
    @shared.classes_flag
    @click.option("--pretrained", is_flag=True, help="Start from an ImageNet backbone.")
    @click.option("--texturize", metavar="STRENGTH", help="Texturize each example anew.")
    @shared.sample_flags
    @_training_flags
    def command(
        data: Mix,
        model: str | None,
        classes: str | None,
        pretrained: bool,
        texturize: str | None,
        data_options: "DataOptions",
        trainer: Trainer,
    ) -> None:
        from eedcli.data.labels.classes import chosen_classes
        from eedcli.learning.data import DataFolder
        from eedcli.learning.training.supervised import ModelOptions, SupervisedJob

        options = ModelOptions(model, chosen_classes(classes), pretrained, texturize)
        mix = [(DataFolder(path, data_options), weight) for path, weight in data]
        trainer(SupervisedJob(kind, mix, options))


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
