from typing import Any

import click

from eedcli.cli.flags import dataset_flags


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
