"""From the flags of `eed evaluate` to printed tables and a written report."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from eedcli.cli.console import Progress, counted, printable, say, show, show_json, show_table
from eedcli.cli.training import reading_from
from eedcli.data.labels.classes import chosen_classes
from eedcli.errors import UsageError
from eedcli.files import check_outside
from eedcli.learning.labelled import Reading, Source
from eedcli.learning.results import Results, distinct_labels
from eedcli.learning.scoring import Questions, Scoring
from eedcli.learning.subjects import open_subject
from eedcli.learning.world import World, join
from eedcli.report.export import Report, check_folder, write_report
from eedcli.report.figures import result_figures
from eedcli.report.tables import result_tables


def run_evaluation(
    models: tuple[str, ...],
    on: tuple[Path, ...],
    out: Path | None,
    as_json: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    reading, means = reading_from(flags), flags["cue_means"] or None
    epsilons = tuple(sorted(set(flags["fgsm"])))
    questions = Questions(
        chosen_classes(flags["classes"]), epsilons, flags["segments"], flags["pooling"]
    )
    if out and on:
        check_folder(out)
        check_outside(out, on)
    if not on and (questions != Questions() or reading != Reading() or means):
        raise UsageError("Give --on DATA. A study's own evaluation is set in its file.")
    with (
        join(flags["device"], flags["workers"], flags["shard"]) as world,
        closing(Progress("evaluations", quiet=quiet or not world.leads)) as bar,
    ):
        if on:
            results = _matrix(models, on, reading, questions, world, bar)
            results.cue_means = means
            drawn = result_figures(results) if out and world.leads else []
            reports = iter(
                [(Report("Evaluation", "", results, list(result_tables(results)), drawn), out)]
            )
        else:
            reports = _studies(models, out, world, bar)
        for report, folder in reports:
            bar.clear()
            if world.leads:
                if folder:
                    write_report(report, folder)
                _print(report, folder, as_json=as_json, quiet=quiet)


def _matrix(
    models: tuple[str, ...],
    on: tuple[Path, ...],
    reading: Reading,
    questions: Questions,
    world: World,
    bar: Progress,
) -> Results:
    subjects = [open_subject(model) for model in dict.fromkeys(models)]
    sources = {str(path): Source(path, reading) for path in on}
    labels = distinct_labels((s.group, s.label, s.source) for s in subjects)
    names = distinct_labels((path, source.name, path) for path, source in sources.items())
    pairs = [
        (path, Scoring(s, source, questions)) for s in subjects for path, source in sources.items()
    ]
    if len({scoring.kind for _, scoring in pairs}) > 1:
        raise UsageError("These models do different tasks. Evaluate each kind on its own.")
    results = Results(pairs[0][1].task.headline)
    for path, scoring in pairs:
        score = scoring.run(world, lambda share: bar.advance(share, len(pairs)))
        results.add(labels[scoring.subject.group], names[path], scoring.subject, score)
        results.made_by[names[path]] = sources[path].command
    return results


def _studies(
    folders: tuple[str, ...], out: Path | None, world: World, bar: Progress
) -> Iterator[tuple[Report, Path | None]]:
    from eedcli.studies.assessment import evaluate_study, study_report
    from eedcli.studies.workspace import open_workspaces

    for folder in map(Path, folders):
        if not (spaces := list(open_workspaces(folder))):
            raise UsageError(f"{folder} holds no study. To score a model, add --on DATA.")
        total = sum(len(space.runs()) * len(space.study.evaluate.data) for space in spaces)
        for space in spaces:
            results = evaluate_study(space, world, partial(bar.advance, total=total))
            yield study_report(space, results), (out or folder / "reports") / space.name


def _print(report: Report, folder: Path | None, *, as_json: bool, quiet: bool) -> None:
    results = report.results
    if as_json:
        show_json(results.to_json())
    for table in () if as_json else report.tables:
        show(table.title)
        show_table([table.header, *table.rows])
        show("")
    if quiet:
        return
    for data in results.datasets:
        score = results.cells[results.models[0], data].runs[0][1]
        skipped = f", {score.skipped:,} skipped" if score.skipped else ""
        say(printable(f"{data}: {counted(score.samples, 'sample')} of {score.split}{skipped}"))
    if results.cue_sets and len(results.models) == 1 and not results.cue_means:
        say("Cue-decomposition scores need a second model, or --cue-means.")
    if folder:
        say(printable(f"Wrote {folder / 'report.html'}, with its tables and figures beside it."))
