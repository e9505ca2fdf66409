"""The arguments and flags that all dataset commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _complete_preset(ctx: click.Context, param: click.Parameter, start: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from eedcli import presets

    own = (n for n, p in presets.shipped().items() if presets.read(p)["command"] == ctx.info_name)
    return [name for name in own if name.startswith(start)] or [CompletionItem(start, type="file")]


def _complete_layout(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    from eedcli.data.layouts import NAMES

    return [name for name in NAMES if name.startswith(start)]


json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, one record a line.")
quiet_flag = click.option("--quiet", "-q", is_flag=True, help="Print only what goes wrong.")
workers_flag = click.option(
    "--workers", type=click.IntRange(1, 4096), help="Threads.  [default: all allowed cores]"
)

_SHARED = (
    click.argument("src", type=click.Path(exists=True, allow_dash=True)),
    click.argument("dst", type=click.Path(allow_dash=True, readable=False)),
    click.option(
        "--preset",
        metavar="NAME|FILE",
        shell_complete=_complete_preset,
        help="Settings to start from; see `eed presets`. Flags override them.",
    ),
    click.option(
        "--layout",
        metavar="NAME",
        shell_complete=_complete_layout,
        help="The dataset's layout.  [default: recognised]",
    ),
    click.option(
        "--images", metavar="GLOB", multiple=True, help="Only these are photographs. Repeatable."
    ),
    click.option(
        "--keep", metavar="GLOB", multiple=True, help="Carry these over unchanged. Repeatable."
    ),
    click.option(
        "--files-from",
        type=click.File("rb"),
        metavar="FILE|-",
        help="Take only the photographs in this list (lines, or NUL-separated).",
    ),
    click.option(
        "--link",
        type=click.Choice(["copy", "hard", "symbolic"]),
        default="copy",
        show_default=True,
        help="How labels and other files are carried over.",
    ),
    click.option(
        "--format",
        type=click.Choice(["same", "png"], case_sensitive=False),
        default="same",
        show_default=True,
        help="png writes JPEG photographs without loss, under new names.",
    ),
    click.option(
        "--white-level",
        type=click.IntRange(1, 65535),
        help="White in 16-bit photographs, such as 4095 for 12 bits.",
    ),
    click.option("--device", default="auto", show_default=True, help="cpu, cuda, cuda:N or mps."),
    workers_flag,
    click.option(
        "--batch-size",
        type=click.IntRange(1, 65535),
        help="Images at a time on a GPU.  [default: by their size]",
    ),
    click.option("--shard", metavar="I/N|slurm", help="Do one share of the work; I counts from 0."),
    click.option("--seed", default=0, show_default=True, help="For methods that draw at random."),
    click.option("--dry-run", is_flag=True, help="Show what would happen, and write nothing."),
    json_flag,
    quiet_flag,
)


def dataset_flags(command: F) -> F:
    for flag in reversed(_SHARED):
        command = flag(command)
    return command
