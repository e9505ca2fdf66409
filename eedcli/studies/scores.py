"""A study's scores are kept, so that its evaluation resumes."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eedcli import __version__
from eedcli.files import fingerprint, write_whole
from eedcli.learning.evaluation.evaluation import Evaluation
from eedcli.learning.evaluation.matrix import Advance, run_evaluations
from eedcli.learning.evaluation.results import Comparison, Score, SegmentScore
from eedcli.learning.processes import Processes


def kept_scores(
    evaluations: Sequence[Evaluation], folder: Path, processes: Processes, advance: Advance
) -> dict[Evaluation, Score]:
    paths = {evaluation: folder / f"{_name(evaluation)}.npz" for evaluation in evaluations}
    read = {evaluation: _read(path) for evaluation, path in paths.items()}
    there = processes.gather([score is not None for score in read.values()])
    kept = dict(zip(paths, map(all, zip(*there, strict=True)), strict=True))
    scores = {each: score for each, score in read.items() if score and kept[each]}
    for evaluation, score in run_evaluations(
        [e for e in paths if e not in scores], processes, advance
    ):
        scores[evaluation] = score
        if processes.leads:
            _write(paths[evaluation], score)
    return scores


def _name(evaluation: Evaluation) -> str:
    """It covers all that decides the score."""
    data, options = evaluation.data, replace(evaluation.options, classes=None)
    about = data.identity.content, data.split, data.skipped, data.textures
    how = options, evaluation.classes.to_json(), evaluation.preprocessing
    measured = [type(evaluator).__name__ for evaluator in evaluation.evaluators]
    facts = __version__, evaluation.model.sha256, about, how, measured
    return fingerprint([repr(facts), *(photo.key for photo in data.photos)])[:24]


def _read(path: Path) -> Score | None:
    try:
        with np.load(path) as stored:
            text, *pictures = stored.values()
        score = Score(**json.loads(text.tobytes()))
    except Exception:  # Missing, or damaged in any of many ways: it is made again.
        return None
    score.segments = list(map(SegmentScore._make, score.segments))
    score.examples = [Comparison(*pictures[i : i + 3]) for i in range(0, len(pictures), 3)]
    return score


def _write(path: Path, score: Score) -> None:
    text = np.frombuffer(json.dumps(vars(score) | {"examples": []}).encode(), np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, text, *(picture for own in score.examples for picture in own))
    path.parent.mkdir(exist_ok=True)
    write_whole(path, file.getvalue())
