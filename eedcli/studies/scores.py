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
    there = processes.gather([path.exists() for path in paths.values()])[0]
    scores = {each: _read(paths[each]) for each, kept in zip(paths, there, strict=True) if kept}
    for evaluation, score in run_evaluations(
        [e for e in paths if e not in scores], processes, advance
    ):
        scores[evaluation] = score
        if processes.leads:
            _write(paths[evaluation], score)
    return scores


def _name(evaluation: Evaluation) -> str:
    """It covers all that decides the score."""
    data = evaluation.data
    files = [file for photo in data.photos for file in (photo, *data.labels.files[photo.key])]
    options = replace(evaluation.options, classes=evaluation.classes), data.folder.options
    stamps = ((file.key, file.size, file.mtime) for file in files)
    return fingerprint(map(repr, (__version__, evaluation.model.sha256, options, *stamps)))[:24]


def _read(path: Path) -> Score:
    with np.load(path) as stored:
        text, *pictures = stored.values()
    score = Score(**json.loads(text.tobytes()))
    score.segments = list(map(SegmentScore._make, score.segments))
    score.examples = [Comparison(*pictures[i : i + 3]) for i in range(0, len(pictures), 3)]
    return score


def _write(path: Path, score: Score) -> None:
    text = np.frombuffer(json.dumps(vars(score) | {"examples": []}).encode(), np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, text, *(picture for own in score.examples for picture in own))
    path.parent.mkdir(exist_ok=True)
    write_whole(path, file.getvalue())
