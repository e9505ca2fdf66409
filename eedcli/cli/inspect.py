from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eedcli.cli import flags as shared
from eedcli.cli.console import Progress, counted, printable, say, show, show_json, show_table
from eedcli.errors import UsageError, some

if TYPE_CHECKING:
    from eedcli.data.inspection import Found, Inspection
    from eedcli.pipeline.options import Options

_ROWS = 40
_TILES, _TILE_WIDTH = 12, 360


@click.command()
@click.argument("data", type=shared.FOLDER)
@click.option("--out", type=shared.FILE, help="A PNG with the labels drawn over a few photographs.")
@click.option(
    "--yaml", "as_yaml", is_flag=True, help="Print the description, to edit for --layout."
)
@shared.bundled("options", shared.pipeline_options, *shared.SELECTION, shared.workers_flag)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(data: Path, out: Path | None, as_yaml: bool, as_json: bool, options: "Options") -> None:
    """Show how a dataset is read: its layout, splits, classes and targets, and what is not read."""
    from eedcli.data import inspection
    from eedcli.data.describe import describe
    from eedcli.data.labels.targets import Targets
    from eedcli.files import write_whole
    from eedcli.pipeline.opening import open_data
    from eedcli.sheets.grid import check_sheet_path
    from eedcli.sheets.labels import label_sheet

    if as_yaml and as_json:
        raise UsageError("Give --yaml or --json, not both.")
    if out:
        check_sheet_path(out, data)
    opened = open_data(data, options.selection, options.white_level)
    if not opened.dataset.groups:
        opened.dataset.refuse_doubt()
    with closing(Progress("labels", quiet=False)) as bar:
        result = inspection.inspect(Targets(opened.dataset), options.workers, bar.update)
    if as_yaml:
        lines = describe(result.targets, result.doubts).splitlines()
        click.echo("\n".join(map(printable, lines)))
    elif as_json:
        show_json(_record(result))
    else:
        _print(result)
    if out:
        kinds = [found.labels for found in result.found]
        sheet = label_sheet(opened.dataset, kinds, _TILES, _TILE_WIDTH, opened.white_level)
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, sheet)
        say(printable(f"Wrote {out}."))


def _record(result: "Inspection") -> dict[str, Any]:
    dataset = result.targets.dataset
    targets = {
        found.labels.noun: {"files": found.files, "splits": found.splits}
        | {"unlabelled": found.unlabelled, "classes": found.classes, "faults": found.faults}
        | {"void": found.ignored}
        for found in result.found
    }
    first = result.found[0] if result.found else None
    return {
        "version": 1,
        "layout": dataset.layout_name,
        "photographs": len(dataset.photos),
        "splits": first.splits if first else {},
        "classes": list(first.classes) if first else [],
        "targets": targets,
        "doubts": result.doubts,
        "not_read": result.unread,
    }


def _print(result: "Inspection") -> None:
    dataset = result.targets.dataset
    photographs = counted(len(dataset.photos), "photograph")
    label_images = counted(len(dataset.label_images), "label image")
    show(f"{dataset.tree.root} ({dataset.layout_name}): {photographs}, {label_images}")
    for found in result.found:
        _print_target(found)
    if not result.found and not result.doubts:
        show("")
        show("No labels were found. If it has some, describe them: see `eed inspect --yaml`.")
    if result.unread:
        show("")
        _show_some(("Not read", "Why"), list(result.unread.items()))
    for doubt in result.doubts:
        for line in ("", *f"Undecided: {doubt}".splitlines()):
            show(line)


def _print_target(found: "Found") -> None:
    noun = found.labels.noun
    show("")
    show(f"{noun.capitalize()}, from {some(found.files) or 'the names of folders or files'}")
    splits = dict.fromkeys([*found.splits, *found.unlabelled])
    rows = [(s, f"{found.splits.get(s, 0):,}", f"{found.unlabelled.get(s, 0):,}") for s in splits]
    show_table(rows, ("Split", "Labelled", "Unlabelled"))
    show("")
    heading = "Boxes" if noun == "boxes" else "Photographs"
    _show_some(("Class", heading), [(name, f"{count:,}") for name, count in found.classes.items()])
    if found.ignored:
        show(f"Ignored as void: {some(found.ignored)}. A description's `classes` can name them.")
    if found.faults:
        show("")
        _show_some(("Unusable", "Why"), list(found.faults.items()))


def _show_some(header: tuple[str, str], rows: list[tuple[str, str]]) -> None:
    show_table(rows[:_ROWS], header)
    if len(rows) > _ROWS:
        show(f"and {len(rows) - _ROWS:,} more, which --json lists")
