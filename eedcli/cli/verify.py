from contextlib import closing
from pathlib import Path

import click

from eedcli.cli.console import Progress, counted, show, show_json
from eedcli.cli.flags import FOLDER, json_flag, quiet_flag, workers_flag


@click.command()
@click.argument("dst", type=FOLDER)
@click.option("--src", type=FOLDER, help="Where the source is now, if it has moved.")
@workers_flag
@json_flag
@quiet_flag
def verify(dst: Path, src: Path | None, workers: int | None, as_json: bool, quiet: bool) -> None:
    """Check that a duplicate is complete, whole and true to its source.

    Names what is wrong and exits with 1. Running the command that made DST again mends it.
    """
    from eedcli.cluster import allowed_cores
    from eedcli.pipeline import verify as checks

    with closing(Progress("files", quiet=quiet)) as bar:
        all_findings = list(checks.verify(dst, src, workers or allowed_cores(), bar.update))
    for findings in all_findings:
        for key, problem in findings.problems.items():
            if as_json:
                show_json({"type": "problem", "file": str(findings.root / key), "problem": problem})
            else:
                show(f"{findings.root / key}: {problem}")
        if as_json:
            show_json(
                {"type": "summary", "destination": str(findings.root), "source": findings.source}
                | {"files": findings.files, "whole_source": findings.whole_source}
                | {"problems": len(findings.problems)}
            )
        elif findings.problems:
            cure = "Run" if findings.noted else "Delete the damaged files and run"
            problems = counted(len(findings.problems), "problem")
            show(f"{findings.root}: {problems}. {cure} the command that made it again.")
        elif not quiet:
            scope = "" if findings.whole_source else " (those listed with --files-from)"
            against = findings.source or "the recorded hashes, since the source is not at hand"
            files = counted(findings.files, "file")
            show(f"{findings.root}: {files}{scope}, complete and whole. Checked against {against}.")
    if any(findings.problems for findings in all_findings):
        raise SystemExit(1)
