from contextlib import closing
from pathlib import Path

import click

from eedcli.cli.console import Progress, counted, show, show_json
from eedcli.cli.flags import json_flag, quiet_flag, workers_flag

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("dst", type=_FOLDER)
@click.option("--src", type=_FOLDER, help="Where the source is now, if it has moved.")
@workers_flag
@json_flag
@quiet_flag
def verify(dst: Path, src: Path | None, workers: int | None, as_json: bool, quiet: bool) -> None:
    """Check that a duplicate is complete, whole and true to its source.

    Names what is wrong and exits with 1. Running the command that made DST again mends it.
    """
    from eedcli.cluster import allowed_cores
    from eedcli.run import verify as checks

    with closing(Progress("files", quiet=quiet)) as bar:
        verdicts = list(checks.verify(dst, src, workers or allowed_cores(), bar.update))
    for verdict in verdicts:
        for key, problem in verdict.problems.items():
            if as_json:
                show_json({"type": "problem", "file": str(verdict.root / key), "problem": problem})
            else:
                show(f"{verdict.root / key}: {problem}")
        if as_json:
            show_json(
                {"type": "summary", "destination": str(verdict.root), "source": verdict.source}
                | {"files": verdict.files, "whole_source": verdict.whole_source}
                | {"problems": len(verdict.problems)}
            )
        elif verdict.problems:
            cure = "Run" if verdict.noted else "Delete the damaged files and run"
            problems = counted(len(verdict.problems), "problem")
            show(f"{verdict.root}: {problems}. {cure} the command that made it again.")
        elif not quiet:
            scope = "" if verdict.whole_source else " (those listed with --files-from)"
            against = verdict.source or "the recorded hashes, since the source is not at hand"
            files = counted(verdict.files, "file")
            show(f"{verdict.root}: {files}{scope}, complete and whole. Checked against {against}.")
    if any(verdict.problems for verdict in verdicts):
        raise SystemExit(1)
