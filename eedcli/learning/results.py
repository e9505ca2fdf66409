"""The scores of all models on all datasets, with seeds taken together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Any

from eedcli.learning import metrics
from eedcli.learning.scoring import Score
from eedcli.learning.subjects import Subject

FORMAT_VERSION = 1


@dataclass
class Cell:
    runs: list[tuple[Subject, Score]] = field(default_factory=list)

    def values(self, metric: str) -> list[float]:
        return [score.metrics[metric] for _, score in self.runs if metric in score.metrics]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for _, score in self.runs for name in score.metrics))

    def mean(self, metric: str) -> float | None:
        return mean(values) if (values := self.values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        return stdev(values) if len(values := self.values(metric)) > 1 else None


@dataclass
class Results:
    headline: str
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)
    """By model and dataset."""
    made_by: dict[str, str | None] = field(default_factory=dict)
    """The command that made each dataset."""
    cue_means: tuple[float, float] | None = None

    def add(self, model: str, data: str, subject: Subject, score: Score) -> None:
        self.cells.setdefault((model, data), Cell()).runs.append((subject, score))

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
        firsts = {command: name for name, command in reversed(self.made_by.items())}
        wanted = (None, "diffuse", "shuffle")
        return [firsts[command] for command in wanted] if firsts.keys() >= set(wanted) else []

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
            | {key: getattr(cell.runs[0][1], key) for key in ("split", "samples", "skipped")}
            | {"classes": _counted(cell)}
            | {"mean": {metric: cell.mean(metric) for metric in cell.metrics}}
            | {"deviation": {metric: cell.deviation(metric) for metric in cell.metrics}}
            | {
                "runs": [
                    {"source": s.source, "seed": s.seed} | score.metrics for s, score in cell.runs
                ]
            }
            for (model, data), cell in self.cells.items()
        ]
        return {
            "version": FORMAT_VERSION,
            "results": cells,
            "cue_decomposition": self.cue_decomposition(),
        }


def _counted(cell: Cell) -> list[str]:
    with_iou = [name.removeprefix("iou/") for name in cell.metrics if name.startswith("iou/")]
    return with_iou or cell.runs[0][1].classes


def distinct_labels(labels: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """From (identity, label, fallback) to a label per identity that no other has."""
    chosen = {identity: (label, fallback) for identity, label, fallback in reversed(list(labels))}
    taken = [label for label, _ in chosen.values()]
    return {
        key: label if taken.count(label) == 1 else other for key, (label, other) in chosen.items()
    }
