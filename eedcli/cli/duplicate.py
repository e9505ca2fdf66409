"""A command for each operation, with a flag for each of its settings."""

import os
from contextlib import closing
from inspect import cleandoc
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from eedcli.cli.flags import EXISTING, dataset_flags
from eedcli.errors import UsageError
from eedcli.operations import OPERATIONS, operation_named

if TYPE_CHECKING:
    from eedcli.pipeline.options import Options


class OperationCommand(click.Command):
    """Loads its operation only when it is called, or asked for help."""

    def __init__(self, name: str) -> None:
        super().__init__(name, help=OPERATIONS[name][1])

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            operation = operation_named(str(self.name))
            fields = operation.settings_type.flags()
            self.params = [*(_option(*field) for field in fields), *_duplicate.params]
            self.help = f"{self.help}\n\n{cleandoc(operation.__doc__ or '')}"
            self.callback = _duplicate.callback
        return super().get_params(ctx)


def _option(name: str, annotation: Any, flag: Any) -> click.Option:
    spelled = name.replace("_", "-")
    if annotation is bool:
        forms = f"--{spelled}" + f"/--no-{spelled}" * flag.has_opposite
        return click.Option([forms], is_flag=True, default=None, help=flag.help)
    choices = get_args(annotation)
    kind = click.Choice(choices) if choices and all(type(c) is str for c in choices) else None
    kind = EXISTING if Path in choices else kind  # type: ignore[assignment]
    return click.Option([f"--{spelled}"], type=kind, metavar=flag.metavar, help=flag.help)


@click.command()
@dataset_flags
def _duplicate(
    src: str,
    dst: str,
    preset: str | None,
    options: "Options",
    dry_run: bool,
    as_json: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    from eedcli.cli.printer import DuplicatePrinter
    from eedcli.pipeline import single
    from eedcli.pipeline.execute import execute
    from eedcli.pipeline.plan import make_plan

    command = str(click.get_current_context().command.name)
    operation = operation_named(command).from_preset(preset, **settings)
    if not dst:
        raise UsageError("DST is empty. Is a shell variable unset?")
    is_folder = src != single.STREAM and os.path.isdir(src)
    if dst == single.STREAM and is_folder:
        raise UsageError("Only one image can go to standard output, and SRC is a folder.")
    if dst == single.STREAM and as_json:
        raise UsageError("--json and the image cannot both go to standard output.")
    with closing(DuplicatePrinter(dst, as_json=as_json, quiet=quiet)) as printer:
        if not is_folder:
            paths = single.targets(operation, src, dst, options)
            if not dry_run:
                single.transform_one(operation, src, paths, options, printer.advance)
            if dry_run or dst != single.STREAM:
                printer.image(src, list(paths.values()), dry_run=dry_run)
        elif dry_run:
            printer.dry_run(make_plan(operation, Path(src), Path(dst), options))
        elif execute(make_plan(operation, Path(src), Path(dst), options), printer).failed:
            raise SystemExit(1)
