from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import Progress, counted, duration, show, show_table
from eedcli.errors import UsageError


@click.command()
@click.argument("src", type=shared.EXISTING)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A PNG."
)
@click.option(
    "--preset",
    "names",
    multiple=True,
    metavar="NAME|FILE[,...]",
    help="Of diffuse, texturize, stylize or shuffle. Repeatable.  [default: mild,strong]",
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
@shared.selection_flags
@shared.device_flag
@shared.workers_flag
@shared.seed_flag
@shared.quiet_flag
def preview(
    src: Path, out: Path, count: int, width: int, contours: bool, quiet: bool, **flags: Any
) -> None:
    """Try settings on a few of your photographs, and estimate the whole run's time and disk."""
    from eedcli import devices
    from eedcli.cli.duplicate import options_from
    from eedcli.data.sheet import check_sheet_path
    from eedcli.files import write_whole
    from eedcli.operations import preview as sheets

    check_sheet_path(out, src)
    chosen = [flags.pop(name) for name in ("names", "steps", "strength", "styles", "encoder")]
    columns = [sheets.Column(*column) for column in _columns(*chosen)]
    options = options_from(**flags)
    cards = devices.choose(options.device)
    with closing(Progress("photographs", quiet=quiet)) as bar:
        looks = {"count": count, "width": width, "contours": contours}
        sheet, photographs = sheets.preview(src, columns, options, cards[0], bar.update, **looks)  # type: ignore[arg-type]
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


def _columns(
    names: tuple[str, ...],
    steps: str | None,
    strengths: str | None,
    styles: Path | None,
    encoder: str | None,
) -> Iterator[tuple[str, Any]]:
    from eedcli import presets, settings
    from eedcli.operations.diffuse import Diffuse
    from eedcli.operations.shuffle import Shuffle
    from eedcli.operations.texturize import Texturize

    listed = [one for name in names for one in ([name] if Path(name).exists() else name.split(","))]
    if not listed:
        listed = ["translate"] * bool(strengths) + ["stylize"] * bool(styles)
        listed = ["mild", "strong"] * bool(steps or not listed) + listed
    for name in listed:
        title = Path(name).stem
        command = presets.read(presets.locate(name)).get("command", "diffuse")
        if command == "diffuse":
            for count in presets.load(settings.Diffusion, name, steps=steps).steps:
                yield (
                    f"{title} {count}",
                    Diffuse(presets.load(settings.Diffusion, name, steps=count)),
                )
        elif command == "texturize":
            for strength in strengths.split(",") if strengths else [None]:
                chosen = presets.load(settings.Texturizing, name, strength=strength)
                yield f"{title} {chosen.strength:g}", Texturize(chosen)
        elif command == "shuffle":
            yield title, Shuffle(presets.load(settings.Shuffling, name))
        elif command == "stylize" and styles:
            from eedcli.operations.stylize import Stylize

            yield title, Stylize(presets.load(settings.Stylizing, name), styles, encoder=encoder)
        else:
            raise UsageError(f"{name} cannot be previewed. A stylize preset needs --styles.")
