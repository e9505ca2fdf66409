from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import Progress, counted, duration, show, show_table

if TYPE_CHECKING:
    from eedcli.pipeline.options import Options


@click.command()
@click.argument("src", type=shared.EXISTING)
@click.option("--out", required=True, type=shared.FILE, help="A PNG.")
@click.option(
    "--preset",
    "names",
    multiple=True,
    metavar="NAME|FILE[,...]",
    help="Of any command that keeps the tree. Repeatable.  [default: mild,strong]",
)
@click.option("--steps", metavar="N[,N...]", help="A column each, for diffuse presets.")
@click.option("--strength", metavar="S[,S...]", help="A column each, for texturize presets.")
@shared.styles_flag
@shared.encoder_flag
@click.option("--count", default=3, show_default=True, type=click.IntRange(1, 50), help="Rows.")
@click.option(
    "--width", default=480, show_default=True, type=click.IntRange(32, 4096), help="Of a tile."
)
@click.option("--contours", is_flag=True, help="Draw the masks' contours.")
@shared.bundled("options", shared.pipeline_options, *shared.SELECTION, *shared.COMPUTING)
@shared.quiet_flag
def preview(
    src: Path,
    out: Path,
    names: tuple[str, ...],
    count: int,
    width: int,
    contours: bool,
    options: "Options",
    quiet: bool,
    **settings: Any,
) -> None:
    """Try settings on a few of your photographs, and estimate the whole run's time and disk."""
    from eedcli import devices
    from eedcli.files import write_whole
    from eedcli.sheets import preview as sheets
    from eedcli.sheets.grid import check_sheet_path

    check_sheet_path(out, src)
    columns, cards = list(sheets.columns_for(names, settings)), devices.choose(options.device)
    with closing(Progress("photographs", quiet=quiet)) as bar:
        sheet, photographs = sheets.preview(
            src, columns, options, cards[0], bar.update, count=count, width=width, contours=contours
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, sheet)
    if not quiet:
        on_cpu = cards == [devices.CPU]
        lanes = options.workers if on_cpu else len(cards)
        machine = counted(lanes, "core" if on_cpu else "GPU")
        show(f"Wrote {out}. Estimates for {counted(photographs, 'photograph')} on {machine}:")
        show_table((c.title, duration(c.seconds / lanes), _size(c.bytes)) for c in columns)


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
