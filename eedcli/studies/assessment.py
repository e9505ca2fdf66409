"""Evaluate a study's runs, and put its report together."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from eedcli import __version__
from eedcli.errors import EedError, some
from eedcli.files import digest, write_whole
from eedcli.learning.course import fingerprint
from eedcli.learning.results import Results
from eedcli.learning.scoring import Questions, Score, Scoring
from eedcli.learning.subjects import open_subject
from eedcli.learning.tasks import TASKS
from eedcli.learning.world import World
from eedcli.report import figures, tables
from eedcli.report.export import Report
from eedcli.studies import effects
from eedcli.studies.study import SAME
from eedcli.studies.workspace import Workspace


def evaluate_study(space: Workspace, world: World, advance: Callable[[float], None]) -> Results:
    study, wanted, runs = space.study, space.study.evaluate, space.runs()
    if missing := [str(run.path) for run in runs if not run.finished]:
        raise EedError(f"Not trained yet: {some(missing, 3)}. Run `eed train study` again.")
    results = Results(TASKS[study.task].headline)
    for run in runs:
        subject = open_subject(str(run.path))
        for name in wanted.data:
            source = space.source(next(iter(study.models[run.model].mix)) if name == SAME else name)
            attacked = wanted.fgsm_data is None or name in wanted.fgsm_data
            questions = Questions(space.classes, wanted.fgsm if attacked else (), wanted.segments)
            score = _kept(
                Scoring(subject, source, questions), space.root / "scores", world, advance
            )
            results.add(run.model, name, subject, score)
            if name != SAME:
                results.made_by[name] = source.command
    return results


def _kept(scoring: Scoring, folder: Path, world: World, advance: Callable[[float], None]) -> Score:
    """Scores are kept, so that an evaluation resumes. Their name covers all that decides them."""
    data = scoring.data
    files = [file for photo in data.photos for file in (photo, *data.labels.files[photo.key])]
    questions = replace(scoring.questions, classes=None)
    facts = (
        scoring.subject.sha256,
        questions,
        scoring.classes.to_json(),
        scoring.data.source.reading,
    )
    changed = max(file.mtime for file in files)
    path = (
        folder
        / f"{digest(repr((__version__, facts, fingerprint(files), changed)).encode())[:24]}.npz"
    )
    if world.gather(path.exists())[0]:
        advance(1)
        with np.load(path) as stored:
            text, *examples = stored.values()
        return Score(**json.loads(text.tobytes()), examples=examples)
    score = scoring.run(world, advance)
    if world.leads:
        fields = {key: value for key, value in asdict(score).items() if key != "examples"}
        file = io.BytesIO()
        np.savez_compressed(
            file, np.frombuffer(json.dumps(fields).encode(), np.uint8), *score.examples
        )
        folder.mkdir(exist_ok=True)
        write_whole(path, file.getvalue())
    return score


def study_report(space: Workspace, results: Results) -> Report:
    study = space.study
    listed = [*tables.result_tables(results, study.published), *_effects_table(space)]
    drawn = figures.result_figures(results)
    for number, (first, second) in enumerate(study.evaluate.differences, 1):
        listed.append(tables.difference_table(results, first, second, study.published))
        drawn += figures.difference_figure(results, first, second, number)
    if study.x_label:
        places = {name: model.x for name, model in study.models.items() if model.x is not None}
        drawn = figures.sweep_figures(results, places, study.x_label) + drawn
    return Report(space.name, study.description, results, listed, drawn)


def _effects_table(space: Workspace) -> Iterator[tables.Table]:
    study = space.study
    used = [*study.evaluate.data, *(name for model in study.models.values() for name in model.mix)]
    used += [derived.source for derived in study.duplicates.values()]
    rows = []
    for name in dict.fromkeys(name for name in used if name != SAME):
        derived = space.parent(name)
        if derived is None or derived.command in ("shuffle", "crop-classes"):
            continue  # Their pixels are the source's own.
        whole = space.source(derived.source)
        folder = derived.only if derived.only and (whole.path / derived.only).is_dir() else ""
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
