"""The five dataset commands."""

from pathlib import Path
from typing import Any

import click

from eedcli.cli.flags import dataset_flags, encoder_flag, styles_flag, weights_flag


@click.command()
@click.option("--steps", metavar="N[,N...]", help="Several counts make DST/<steps>/ each.")
@click.option(
    "--solver",
    type=click.Choice(["fast", "exact"]),
    help="exact takes every step.  [default: fast]",
)
@click.option("--kappa", metavar="K", help="Contrast parameter, such as 0.1 or 1/15.")
@click.option("--kernel-size", metavar="K", help="Taps of the Gaussian; any odd number.")
@click.option("--sigma", metavar="S", help="Deviation of the Gaussian.")
@click.option(
    "--orientation-smoothing/--no-orientation-smoothing",
    default=None,
    help="Without it, this is classic EED.",
)
@click.option(
    "--stretch/--no-stretch",
    default=None,
    help="Stretch each result to the full range, as the authors' tool does.",
)
@dataset_flags
def diffuse(**flags: Any) -> None:
    """Remove texture and keep shapes, by edge enhancing diffusion.

    SRC is a dataset and DST its duplicate: the same files and labels, with the photographs
    diffused. SRC may also be one image, or - for standard input. The default preset is mild.
    """
    from eedcli.cli.duplicate import make_duplicate, settings_from
    from eedcli.operations.diffuse import Diffuse
    from eedcli.settings import Diffusion

    make_duplicate(Diffuse(settings_from(Diffusion, flags)), **flags)


@click.command()
@click.option(
    "--transform",
    type=click.Choice(["translate", "rotate", "adain"]),
    help="What is done to the latent space.  [default: translate]",
)
@click.option("--strength", metavar="S", help="0 changes nothing.  [default: 0.25]")
@weights_flag
@dataset_flags
def texturize(weights: Path | None, **flags: Any) -> None:
    """Lay a random texture over each photograph, with Coelho's autoencoder."""
    from eedcli.cli.duplicate import make_duplicate, settings_from
    from eedcli.operations.texturize import Texturize
    from eedcli.settings import Texturizing

    make_duplicate(Texturize(settings_from(Texturizing, flags), weights), **flags)


@click.command()
@styles_flag
@click.option(
    "--cue-conflict",
    is_flag=True,
    default=None,
    help="Take each style from an image of another class of SRC.",
)
@click.option("--alpha", metavar="A", help="From 0, no style, to 1.  [default: 1]")
@weights_flag
@encoder_flag
@dataset_flags
def stylize(styles: Path | None, weights: Path | None, encoder: str | None, **flags: Any) -> None:
    """Give each photograph the style of another image, by AdaIN.

    --weights also takes a folder with vgg_normalised.pth and decoder.pth of pytorch-AdaIN.
    """
    from eedcli.cli.duplicate import make_duplicate, settings_from
    from eedcli.operations.stylize import Stylize
    from eedcli.settings import Stylizing

    make_duplicate(Stylize(settings_from(Stylizing, flags), styles, weights, encoder), **flags)


@click.command()
@click.option("--cells", metavar="N", help="[default: 128]")
@dataset_flags
def shuffle(**flags: Any) -> None:
    """Keep texture and destroy shapes, by shuffling Voronoi cells.

    Masks and depth maps move along. Boxes and polygons cannot, and are left out.
    """
    from eedcli.cli.duplicate import make_duplicate, settings_from
    from eedcli.operations.shuffle import Shuffle
    from eedcli.settings import Shuffling

    make_duplicate(Shuffle(settings_from(Shuffling, flags)), **flags)


@click.command("crop-classes")
@click.option(
    "--classes",
    metavar="SET",
    help="A class set, a file, or own.  [default: crops11 for street scenes, else own]",
)
@click.option("--min-size", metavar="PX", help="Least width and height.  [default: 32]")
@dataset_flags
def crop_classes(**flags: Any) -> None:
    """Cut out every object, as an ImageFolder per split.

    The crops come from boxes, instances or connected segments. index.csv says where each is from.
    """
    from eedcli.cli.duplicate import make_duplicate, settings_from
    from eedcli.operations.crop_classes import CropClasses
    from eedcli.settings import Cropping

    make_duplicate(CropClasses(settings_from(Cropping, flags)), **flags)
