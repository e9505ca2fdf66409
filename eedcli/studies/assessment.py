"""Evaluate a study's runs, and put its report together."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from eedcli.errors import EedError, UsageError, some
from eedcli.learning.evaluation.evaluation import Evaluation, EvaluationOptions
from eedcli.learning.evaluation.matrix import Advance, results_of
from eedcli.learning.evaluation.models import open_model
from eedcli.learning.evaluation.results import Results
from eedcli.learning.processes import Processes
from eedcli.operations import operation_named
from eedcli.pipeline.operation import Transform
from eedcli.report import figures, tables
from eedcli.report.export import Report, marked_as_smoke
from eedcli.studies import effects
from eedcli.studies.checks import check_duplicates, check_run
from eedcli.studies.records import current_records, open_workspace
from eedcli.studies.scores import kept_scores
from eedcli.studies.study import SAME
from eedcli.studies.workspace import Workspace


def study_reports(
    folders: Sequence[Path], out: Path | None, processes: Processes, advance: Advance
) -> Iterator[tuple[Report, Path]]:
    """Each with the folder that it is for. A study that fails does not hold back the others."""
    errors = []
    for folder in folders:
        if not (records := current_records(folder)):
            raise UsageError(f"{folder} holds no study. To score a model, add --on DATA.")
        for record in records:
            try:
                space = open_workspace(record)
                report = study_report(space, evaluate_study(space, processes, advance))
            except EedError as error:
                hint = f" To drop that study, delete {record}." * (len(records) > 1)
                errors.append(type(error)(f"{error}{hint}"))
            else:
                yield report, (out or folder / "reports") / space.name
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))


def evaluate_study(space: Workspace, processes: Processes, advance: Advance) -> Results:
    study, wanted, runs = space.study, space.study.evaluate, space.runs()
    if missing := [str(run.path) for run in runs if not space.is_trained(run)]:
        raise EedError(f"Not trained yet: {some(missing, 3)}. Run `eed train study` again.")
    space.require_paths()
    check_duplicates(space)
    cells = {}
    for run in runs:
        model = open_model(str(run.path))
        if not check_run(space, run):
            model.caveats.append("training data not at hand")
        for name in wanted.data:
            folder = space.source(next(iter(study.models[run.model].mix)) if name == SAME else name)
            fgsm = wanted.fgsm if wanted.fgsm_data is None or name in wanted.fgsm_data else ()
            options = EvaluationOptions(space.classes, fgsm, wanted.segments)
            cells[Evaluation(model, folder, options)] = run.model, name
    return results_of(cells, kept_scores(list(cells), space.root / "scores", processes, advance))


def study_report(space: Workspace, results: Results) -> Report:
    study = space.study
    published = {} if study.is_smoke else study.published
    listed = [*tables.result_tables(results, published), *_effects_table(space)]
    drawn = figures.result_figures(results)
    for number, (first, second) in enumerate(study.evaluate.differences, 1):
        listed.append(tables.difference_table(results, first, second, published))
        drawn += figures.difference_figure(results, first, second, number)
    if study.x_label:
        places = {name: model.x for name, model in study.models.items() if model.x is not None}
        drawn = figures.sweep_figures(results, places, study.x_label) + drawn
    listed += tables.condition_tables(results)
    report = Report(space.name, study.description, results, listed, drawn)
    return marked_as_smoke(report) if study.is_smoke else report


def _effects_table(space: Workspace) -> Iterator[tables.Table]:
    study = space.study
    used = [*study.evaluate.data, *(name for model in study.models.values() for name in model.mix)]
    used += [derived.source for derived in study.duplicates.values()]
    rows = []
    for name in dict.fromkeys(name for name in used if name != SAME):
        derived = space.parent(name)
        if derived is None or not issubclass(operation_named(derived.command), Transform):
            continue  # Their pixels are the source's own.
        if not space.has(derived.source):
            continue
        whole = space.source(derived.source)
        folder = "/".join(space.source_of(derived).relative_to(space.path(derived.source)).parts)
        if effect := effects.effect_of(whole, space.source(name), folder):
            shares = (effect.texture_lost, effect.edges_kept, effect.blur_edges_kept)
            texts = ["-" if share is None else f"{100 * share:.1f}" for share in shares]
            sigma = "-" if effect.blur_sigma is None else f"{effect.blur_sigma:.2f}"
            rows.append([name, *texts, sigma, "masks" if effect.from_masks else "strong edges"])
    if rows:
        header = ["Duplicate", "Texture lost (%)", "Edges kept (%)", "Edges kept by blur (%)"]
        yield tables.Table(
            "What the duplicates did to the data",
            [*header, "Blur sigma", "Boundaries from"],
            rows,
            "Mean gradient norm inside segments and on their boundaries, in up to "
            f"{effects.SAMPLES} photographs. The blur is the Gaussian that loses as much texture.",
        )
