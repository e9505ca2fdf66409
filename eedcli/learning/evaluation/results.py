"""The scores of all models on all datasets, with seeds taken together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Any, NamedTuple

from eedcli.files import VERSION
from eedcli.learning.data import BOTH
from eedcli.learning.evaluation import metrics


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


class ScoredRun(NamedTuple):
    source: str
    seed: int | None
    score: Score


@dataclass
class Cell:
    runs: list[ScoredRun] = field(default_factory=list)

    @property
    def first(self) -> Score:
        return self.runs[0].score

    def values(self, metric: str) -> list[float]:
        return [score.metrics[metric] for *_, score in self.runs if metric in score.metrics]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for *_, score in self.runs for name in score.metrics))

    def mean(self, metric: str) -> float | None:
        return mean(values) if (values := self.values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        return stdev(values) if len(values := self.values(metric)) > 1 else None


@dataclass
class Results:
    headline: str
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)
    """By model and dataset."""
    cues: dict[str, str | None] = field(default_factory=dict)
    """Which of shape and texture each dataset has."""
    cue_means: tuple[float, float] | None = None

    def add(self, model: str, data: str, source: str, seed: int | None, score: Score) -> None:
        self.cells.setdefault((model, data), Cell()).runs.append(ScoredRun(source, seed, score))

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for model, _ in self.cells))

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(data for _, data in self.cells))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.cells.values() for name in cell.metrics))

    @property
    def cue_sets(self) -> list[str]:
        """The first original, diffused and shuffled dataset, if there are all three."""
        firsts = {cue: name for name, cue in reversed(self.cues.items())}
        wanted = (BOTH, "shape", "texture")
        return [firsts[cue] for cue in wanted] if firsts.keys() >= set(wanted) else []

    def cue_decomposition(self) -> dict[str, dict[str, float]]:
        """One model alone would always score a half, so it needs given means."""
        if not self.cue_sets or (len(self.models) < 2 and not self.cue_means):
            return {}
        quality = {
            model: [self.cells[model, data].mean(self.headline) or 0 for data in self.cue_sets]
            for model in self.models
        }
        _, shape, texture = map(mean, zip(*quality.values(), strict=True))
        means = self.cue_means or (shape, texture)
        return {
            model: metrics.cue_decomposition(q[0], q[1], q[2], means)
            for model, q in quality.items()
            if all(means) and q[0] and q[1] + q[2]
        }

    def to_json(self) -> dict[str, Any]:
        cells = [
            {"model": model, "data": data}
            | {key: getattr(cell.first, key) for key in ("split", "samples", "skipped")}
            | {"classes": _counted(cell)}
            | {"mean": {metric: cell.mean(metric) for metric in cell.metrics}}
            | {"deviation": {metric: cell.deviation(metric) for metric in cell.metrics}}
            | {"runs": [{"source": r.source, "seed": r.seed} | r.score.metrics for r in cell.runs]}
            for (model, data), cell in self.cells.items()
        ]
        return {
            "version": VERSION,
            "results": cells,
            "cue_decomposition": self.cue_decomposition(),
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
