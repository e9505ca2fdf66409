"""The scores of all models on all datasets, with seeds taken together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Any, NamedTuple

from eedcli.files import VERSION
from eedcli.learning.evaluation.cues import Cue, CueScores, CueSets, cue_sets, decompose

OWN_CONFLICTS, GEIRHOS_CONFLICTS = "own", "geirhos"


class SegmentScore(NamedTuple):
    file: str
    name: str
    number: int
    pixels: int
    iou: float
    visibility: float


class Comparison(NamedTuple):
    """Pictures of one sample."""

    photograph: Any
    truth: Any
    prediction: Any


@dataclass
class Score:
    split: str
    samples: int
    skipped: int
    classes: list[str]
    metrics: dict[str, float]
    segments: list[SegmentScore] = field(default_factory=list)
    examples: list[Comparison] = field(default_factory=list)


class Conditions(NamedTuple):
    """What else a score must be read with."""

    architecture: str
    schedule: str | None
    preprocessing: str
    repeats: int | None
    """How many of the samples the model was trained on, if that is known."""
    cue_conflicts: str | None
    caveats: list[str]


class ScoredRun(NamedTuple):
    source: str
    seed: int | None
    score: Score
    conditions: Conditions


@dataclass
class Cell:
    runs: list[ScoredRun] = field(default_factory=list)

    @property
    def first(self) -> Score:
        return self.runs[0].score

    @property
    def conditions(self) -> Conditions:
        caveats = sorted({caveat for run in self.runs for caveat in run.conditions.caveats})
        return self.runs[0].conditions._replace(caveats=caveats)

    def values(self, metric: str) -> list[float]:
        return [run.score.metrics[metric] for run in self.runs if metric in run.score.metrics]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.runs for name in run.score.metrics))

    def mean(self, metric: str) -> float | None:
        return mean(values) if (values := self.values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        return stdev(values) if len(values := self.values(metric)) > 1 else None


@dataclass
class Results:
    headline: str
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)
    """By model and dataset."""
    cues: dict[str, Cue] = field(default_factory=dict)
    """By dataset, where there are diffused and shuffled ones."""
    is_smoke: bool = False
    cue_means: tuple[float, float] | None = None

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for model, _ in self.cells))

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(data for _, data in self.cells))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.cells.values() for name in cell.metrics))

    def cue_decomposition(self) -> list[CueScores]:
        def quality(sets: CueSets) -> dict[str, list[float]]:
            cells = {model: (self.cells[model, data] for data in sets) for model in self.models}
            return {m: [cell.mean(self.headline) or 0 for cell in own] for m, own in cells.items()}

        found = (decompose(sets, quality(sets), self.cue_means) for sets in cue_sets(self.cues))
        return [row for rows in found for row in rows]

    def to_json(self) -> dict[str, Any]:
        cells = [
            {"model": model, "data": data}
            | {key: getattr(cell.first, key) for key in ("split", "samples", "skipped")}
            | {"classes": _counted(cell), "choices": cell.first.classes}
            | cell.conditions._asdict()
            | {"mean": {metric: cell.mean(metric) for metric in cell.metrics}}
            | {"deviation": {metric: cell.deviation(metric) for metric in cell.metrics}}
            | {"runs": [{"source": r.source, "seed": r.seed} | r.score.metrics for r in cell.runs]}
            for (model, data), cell in self.cells.items()
        ]
        rows = self.cue_decomposition()
        is_unique = len(cue_sets(self.cues)) == 1
        return {
            "version": VERSION,
            "smoke": self.is_smoke,
            "results": cells,
            "cue_decomposition": {row.model: row.scores for row in rows if is_unique},
            "cue_decompositions": [{"model": r.model} | r.sets._asdict() | r.scores for r in rows],
        }


def _counted(cell: Cell) -> list[str]:
    with_iou = [name.removeprefix("iou/") for name in cell.metrics if name.startswith("iou/")]
    return with_iou or cell.first.classes


def distinct_labels(labels: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """From (identity, label, fallback) to a label per identity that no other has."""
    chosen = {identity: (label, fallback) for identity, label, fallback in reversed(list(labels))}
    taken = [label for label, _ in chosen.values()]
    return {
        key: label if taken.count(label) == 1 else other for key, (label, other) in chosen.items()
    }
