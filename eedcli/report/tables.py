"""Tables of results. Shares are shown in per cent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean

from eedcli.errors import some
from eedcli.learning.data import samples_text
from eedcli.learning.evaluation.results import GEIRHOS_CONFLICTS, OWN_CONFLICTS, Cell, Results

TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "miou": "mIoU",
    "pixel_accuracy": "Pixel accuracy",
    "map": "mAP",
    "shape_bias": "Shape bias",
    "texture_bias": "Texture bias",
    "shape_accuracy": "Shape accuracy",
    "texture_accuracy": "Texture accuracy",
    "shape_hits": "Shape hits",
    "texture_hits": "Texture hits",
}
_MATRICES = ("accuracy", "balanced_accuracy", "miou", "pixel_accuracy", "map")
_CUES = [name for name in TITLES if name.startswith(("shape", "texture"))]
_CONFLICTS = {
    GEIRHOS_CONFLICTS: "Geirhos' cue conflicts (%)",
    OWN_CONFLICTS: "Own cue conflicts, not comparable with Geirhos' (%)",
}

Published = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By metric, model and dataset, in per cent."""
Pair = tuple[str, str]
"""A model and a dataset."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    is_detail: bool = False


def _text(results: Results, pair: Pair, metric: str, published: Published) -> str:
    cell = results.cells.get(pair, Cell())
    value, deviation = cell.mean(metric), cell.deviation(metric)
    scale, form = (1, ".0f") if metric.endswith("_hits") else (100, ".2f")
    text = "-" if value is None else f"{scale * value:{form}}"
    text += "" if deviation is None else f" ± {scale * deviation:{form}}"
    paper = published.get(metric, {}).get(pair[0], {}).get(pair[1])
    return text if paper is None else f"{text} (paper {paper:g})"


def result_tables(results: Results, published: Published | None = None) -> Iterator[Table]:
    published = published or {}
    seeds = max(len(cell.runs) for cell in results.cells.values())
    note = f"Mean ± deviation over up to {seeds} seeds." if seeds > 1 else ""

    def by_pair(
        title: str, columns: Mapping[str, str], among: Iterable[Pair] = results.cells
    ) -> Iterator[Table]:
        pairs = [pair for pair in among if columns.keys() & set(results.cells[pair].metrics)]
        rows = [[*pair, *(_text(results, pair, m, published) for m in columns)] for pair in pairs]
        if rows:
            yield Table(title, ["Model", "Evaluated on", *columns.values()], rows, note)

    def starting(prefix: str) -> dict[str, str]:
        return {m: m.removeprefix(prefix) for m in results.metrics if m.startswith(prefix)}

    for metric in (metric for metric in _MATRICES if metric in results.metrics):
        rows = [
            [
                model,
                *(_text(results, (model, data), metric, published) for data in results.datasets),
            ]
            for model in results.models
        ]
        yield Table(
            f"{TITLES[metric]} (%)", ["Trained on / evaluated on", *results.datasets], rows, note
        )
    for kind, title in _CONFLICTS.items():
        pairs = [p for p, cell in results.cells.items() if cell.conditions.cue_conflicts == kind]
        yield from by_pair(title, {metric: TITLES[metric] for metric in _CUES}, pairs)
    for prefix, title in (("map_", "mAP"), ("mar_", "mAR")):
        yield from by_pair(f"{title} in detail (%)", starting(prefix))
    for form in ("untargeted", "targeted"):
        epsilons = {metric: f"eps {e}" for metric, e in starting(f"fgsm_relative/{form}/").items()}
        yield from by_pair(f"Relative accuracy under {form} FGSM (%)", epsilons)
    for model in results.models if starting("iou/") else ():
        rows = [
            [name, *(_text(results, (model, data), metric, published) for data in results.datasets)]
            for metric, name in starting("iou/").items()
        ]
        counted = "A class with - is in neither truth nor prediction, and does not count."
        yield Table(
            f"IoU per class (%): {model}", ["Class", *results.datasets], rows, counted, True
        )
    yield from _segment_table(results)
    if cues := results.cue_decomposition():
        rows = [[r.model, *r.sets, *(f"{v:.3f}" for v in r.scores.values())] for r in cues]
        header = ["Model", "Original", "Diffused", "Shuffled", "Shape score", "Robustness"]
        yield Table("Cue decomposition", header, rows)


def condition_tables(results: Results) -> Iterator[Table]:
    models, rows = {}, []
    for (model, data), cell in results.cells.items():
        own, score = cell.conditions, cell.first
        seeds = ", ".join(str(run.seed) for run in cell.runs if run.seed is not None)
        facts = own.architecture, own.schedule, seeds, "; ".join(own.caveats)
        models[model] = [model, *(fact or "-" for fact in facts)]
        samples = samples_text(score.samples, score.split, score.skipped)
        repeats = "unknown" if own.repeats is None else f"{own.repeats:,}"
        classes = f"{len(score.classes):,}: {some(score.classes, 3)}"
        rows.append([model, data, samples, repeats, classes, own.preprocessing])
    header = ["Model", "Network", "Schedule", "Seeds", "Caveats"]
    yield Table("Models", header, list(models.values()))
    header = ["Model", "Evaluated on", "Samples", "Seen in training", "Classes to choose from"]
    yield Table("What was measured", [*header, "Input"], rows)


def _segment_table(results: Results) -> Iterator[Table]:
    rows = []
    for pair, cell in results.cells.items():
        if segments := [segment for run in cell.runs for segment in run.score.segments]:
            iou, visibility = mean(s.iou for s in segments), mean(s.visibility for s in segments)
            count = len(segments) // len(cell.runs)
            rows.append([*pair, str(count), f"{100 * iou:.2f}", f"{visibility:.2f}"])
    if rows:
        header = ["Model", "Evaluated on", "Segments", "Segment IoU (%)", "Boundary visibility"]
        yield Table("Segments", header, rows)


def difference_table(results: Results, first: Pair, second: Pair, published: Published) -> Table:
    rows = []
    for metric in (m for m in results.metrics if m.startswith("iou/")):
        ours = [results.cells[pair].mean(metric) for pair in (first, second)]
        theirs = [published.get(metric, {}).get(m, {}).get(d) for m, d in (first, second)]
        text = "-" if ours[0] is None or ours[1] is None else f"{100 * (ours[0] - ours[1]):+.2f}"
        if theirs[0] is not None and theirs[1] is not None:
            text += f" (paper {theirs[0] - theirs[1]:+.2f})"
        rows.append([metric.removeprefix("iou/"), text])
    return Table(
        f"IoU of {pair_name(first)} minus {pair_name(second)}",
        ["Class", "Points"],
        rows,
        is_detail=True,
    )


def pair_name(pair: Pair) -> str:
    return f"{pair[0]} ({pair[1]})"
