"""The arguments and flags that all dataset commands share."""

from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

import click

from eedcli.errors import UsageError
from eedcli.weights import VGG16

if TYPE_CHECKING:
    from eedcli.learning.data import DataOptions
    from eedcli.pipeline.options import Options

F = TypeVar("F", bound=Callable[..., Any])


def _complete_preset(ctx: click.Context, param: click.Parameter, start: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from eedcli import presets

    own = (n for n, p in presets.shipped().items() if presets.read(p)["command"] == ctx.info_name)
    return [name for name in own if name.startswith(start)] or [CompletionItem(start, type="file")]


def _complete_layout(ctx: click.Context, param: click.Parameter, start: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from eedcli.data.discovery.layouts import layout_names

    names = [name for name in layout_names() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, one record a line.")
quiet_flag = click.option("--quiet", "-q", is_flag=True, help="Print only what goes wrong.")
workers_flag = click.option(
    "--workers", type=click.IntRange(1, 4096), help="Threads.  [default: all allowed cores]"
)
layout_flag = click.option(
    "--layout",
    metavar="NAME|FILE",
    shell_complete=_complete_layout,
    help="The dataset's layout, or a file that describes it.  [default: recognised]",
)
images_flag = click.option(
    "--images", metavar="GLOB", multiple=True, help="Only these are photographs. Repeatable."
)
keep_flag = click.option(
    "--keep", metavar="GLOB", multiple=True, help="These are no photographs. Repeatable."
)
white_level_flag = click.option(
    "--white-level",
    type=click.IntRange(1, 65535),
    help="White in 16-bit photographs, such as 4095 for 12 bits.",
)
device_flag = click.option(
    "--device", default="auto", show_default=True, help="cpu, cuda, cuda:N or mps."
)
seed_flag = click.option(
    "--seed",
    default=0,
    type=click.IntRange(0, 2**32 - 1),
    show_default=True,
    help="Of all that is random.",
)
EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
styles_flag = click.option("--styles", type=EXISTING, help="A folder of style images, or one.")
encoder_flag = click.option(
    "--encoder", metavar="NAME|FILE", help=f"VGG16, from the hub or a file.  [default: {VGG16}]"
)
dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Show what would happen, and write nothing."
)
classes_flag = click.option(
    "--classes",
    metavar="SET",
    help="A class set or a file; see `eed presets`.  [default: their own]",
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
    layout_flag,
    images_flag,
    keep_flag,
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
    white_level_flag,
    device_flag,
    workers_flag,
    click.option(
        "--batch-size",
        type=click.IntRange(1, 65535),
        help="Images at a time on a GPU.  [default: by their size]",
    ),
    click.option("--shard", metavar="I/N|slurm", help="Do one share of the work; I counts from 0."),
    seed_flag,
    dry_run_flag,
    json_flag,
    quiet_flag,
)


def bundled(name: str, build: Callable[..., object], *flags: Callable[[F], F]) -> Callable[[F], F]:
    """Flags that reach a command as one typed argument, made by `build` from those it takes."""

    def decorate(command: F) -> F:
        @wraps(command)
        def call(**given: Any) -> Any:
            own = {key: given.pop(key) for key in signature(build).parameters if key in given}
            return command(**given, **{name: build(**own)})

        decorated = cast(F, call)
        for flag in reversed(flags):
            decorated = flag(decorated)
        return decorated

    return decorate


def pipeline_options(
    layout: str | None = None,
    images: tuple[str, ...] = (),
    keep: tuple[str, ...] = (),
    files_from: BinaryIO | None = None,
    link: Any = "copy",
    format: Any = "same",
    white_level: int | None = None,
    seed: int = 0,
    shard: str | None = None,
    device: str = "auto",
    workers: int | None = None,
    batch_size: int | None = None,
) -> "Options":
    from eedcli.cluster import Shard, allowed_cores, parse_shard
    from eedcli.data.discovery.selection import Selection
    from eedcli.pipeline.listing import parse_list
    from eedcli.pipeline.options import Options

    only = parse_list(files_from.read()) if files_from else None
    share, cores = Shard() if shard is None else parse_shard(shard), workers or allowed_cores()
    selection = Selection.of(layout, images, keep)
    return Options(
        selection, only, link, format, white_level, seed, share, device, cores, batch_size
    )


def _data_options(
    layout: str | None,
    images: tuple[str, ...],
    keep: tuple[str, ...],
    white_level: int | None,
    split: str | None = None,
    skip_bad: bool = False,
) -> "DataOptions":
    from eedcli.data.discovery.selection import Selection
    from eedcli.learning.data import DataOptions

    return DataOptions(Selection.of(layout, images, keep), white_level, split, skip_bad)


SELECTION = layout_flag, images_flag, keep_flag, white_level_flag
COMPUTING = device_flag, workers_flag, seed_flag
dataset_flags = bundled("options", pipeline_options, *_SHARED)
photograph_flags = bundled("data_options", _data_options, *SELECTION)
_split_flag = click.option("--split", metavar="NAME", help="[default: train, or val to evaluate]")
_skip_bad_flag = click.option(
    "--skip-bad",
    is_flag=True,
    help="Leave out damaged photographs, and those with no fitting label.",
)
sample_flags = bundled("data_options", _data_options, *SELECTION, _split_flag, _skip_bad_flag)


_TRAIN_EXTRA = ("faster_coco_eval", "jinja2", "matplotlib", "segmentation_models_pytorch", "timm")


def need_train_extra() -> None:
    """Asked before any work, since the libraries are imported only when they are used."""
    if missing := [name for name in _TRAIN_EXTRA if find_spec(name) is None]:
        raise UsageError(
            f"This command needs the `train` extra ({', '.join(missing)}). In eed's source folder, "
            'run: pip install ".[train]"'
        )
