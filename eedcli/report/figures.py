"""Figures of results, as PNG files."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure as Canvas
from PIL import Image, ImageDraw, ImageOps

from eedcli.learning.evaluation.evaluators.examples import TILE_WIDTH
from eedcli.learning.evaluation.evaluators.fgsm import FORMS
from eedcli.learning.evaluation.results import OWN_CONFLICTS, Cell, Results
from eedcli.report.tables import TITLES, Pair, pair_name
from eedcli.sheets.grid import contact_sheet

_BINS = 10
_STYLES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    png: bytes


@contextmanager
def _drawn(
    name: str, title: str, into: list[Figure], panels: int = 1, **labels: str
) -> Iterator[Any]:
    # Names are the user's, so `$` must not start a formula.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Canvas(figsize=(4.2 * panels + 3, 4), layout="constrained")
        axes = canvas.subplots(1, panels, squeeze=False, sharey=True, subplot_kw=labels)[0]
        yield axes if panels > 1 else axes[0]
        if lines := [
            line for line in axes[0].get_lines() if not line.get_label().startswith("_child")
        ]:
            names = [f" {line.get_label()}" for line in lines]  # A leading _ would hide the entry.
            canvas.legend(lines, names, loc="outside right upper", fontsize="small", frameon=False)
        file = io.BytesIO()
        canvas.savefig(file, format="png", dpi=110)
    into.append(Figure(name, title, file.getvalue()))


def with_banner(figure: Figure, text: str) -> Figure:
    image = ImageOps.expand(Image.open(io.BytesIO(figure.png)).convert("RGB"), (0, 36, 0, 0), "red")
    ImageDraw.Draw(image).text((10, 5), text, "white", font_size=22)
    image.save(file := io.BytesIO(), "png")
    return Figure(figure.name, f"{text}: {figure.title}", file.getvalue())


def _style(results: Results, pair: Pair) -> dict[str, Any]:
    model, data = results.models.index(pair[0]), results.datasets.index(pair[1])
    return {
        "color": f"C{model}",
        "linestyle": _STYLES[data % 4],
        "marker": ".",
        "label": pair_name(pair),
    }


def _binned(x: Any, y: Any) -> tuple[list[float], list[float]]:
    """Means over groups of equally many points."""
    groups = np.array_split(np.argsort(x, kind="stable"), min(_BINS, len(x)))
    return [x[group].mean() for group in groups], [y[group].mean() for group in groups]


def _segments(cell: Cell) -> Any:
    """IoU, averaged over the seeds, and visibility of each segment."""
    return np.mean(
        [[(s.iou, s.visibility) for s in run.score.segments] for run in cell.runs], axis=0
    ).T


def result_figures(results: Results) -> list[Figure]:
    figures: list[Figure] = []
    cells, title = results.cells, f"{TITLES[results.headline]} (%)"
    with _drawn("matrix", title, figures, xlabel="evaluated on", ylabel="trained on") as axes:
        means = [
            [cells.get((m, d), Cell()).mean(results.headline) for d in results.datasets]
            for m in results.models
        ]
        values = 100 * np.array(means, float)
        axes.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        axes.set_xticks(range(len(results.datasets)), results.datasets, rotation=20, ha="right")
        axes.set_yticks(range(len(results.models)), results.models)
        for (y, x), value in np.ndenumerate(values):
            axes.text(
                x, y, f"{value:.1f}", ha="center", va="center", color="w" if value > 60 else "k"
            )
    if any(metric.startswith("fgsm_relative") for metric in results.metrics):
        labels = {"xlabel": "epsilon (grey levels)", "ylabel": "relative accuracy (%)"}
        with _drawn("fgsm", "Relative accuracy under FGSM", figures, 2, **labels) as panels:
            for axes, form in zip(panels, FORMS, strict=True):
                axes.set_title(form)
                for pair, cell in cells.items():
                    names = [m for m in cell.metrics if m.startswith(f"fgsm_relative/{form}/")]
                    points = [
                        (float(m.rpartition("/")[2]), 100 * np.mean(cell.values(m))) for m in names
                    ]
                    if points:
                        axes.plot(*np.transpose(points), **_style(results, pair))
    if measured := {pair: cell for pair, cell in cells.items() if cell.first.segments}:
        labels = {
            "xlabel": "boundary visibility (grey levels a pixel)",
            "ylabel": "segment IoU (%)",
        }
        with _drawn(
            "segments", "Segment IoU against boundary visibility", figures, 1, **labels
        ) as axes:
            for pair, cell in measured.items():
                iou, visibility = _segments(cell)
                axes.plot(*_binned(visibility, 100 * iou), **_style(results, pair))
    return figures + list(_predictions(results))


def _predictions(results: Results) -> Iterator[Figure]:
    rows = []
    for data in results.datasets:
        tiles = [results.cells[m, data].first.examples for m in results.models]
        for first, *others in zip(*tiles, strict=False):
            rows.append((data, [*first, *(other.prediction for other in others)]))
    if rows:
        sheet = contact_sheet(["photograph", "truth", *results.models], rows, TILE_WIDTH)
        yield Figure("predictions", "Predictions side by side", sheet)


def difference_figure(results: Results, first: Pair, second: Pair, number: int) -> list[Figure]:
    """Visibility is that of the first pair's dataset."""
    figures: list[Figure] = []
    cells = results.cells[first], results.cells[second]
    names = [[(s.name, s.number, s.pixels) for s in cell.first.segments] for cell in cells]
    if names[0] and names[0] == names[1]:
        (iou, visibility), (other, _) = map(_segments, cells)
        title = f"Segment IoU of {pair_name(first)} minus {pair_name(second)}"
        labels = {"xlabel": f"boundary visibility in {first[1]}", "ylabel": "difference (points)"}
        with _drawn(f"difference-{number}", title, figures, 1, **labels) as axes:
            axes.scatter(visibility, 100 * (iou - other), s=3, alpha=0.15, linewidths=0)
            axes.plot(*_binned(visibility, 100 * (iou - other)), "C1.-", label="mean")
            axes.axhline(0, color="grey", linewidth=0.5)
    return figures


def sweep_figures(results: Results, x_of: Mapping[str, float], x_label: str) -> list[Figure]:
    """For models that differ in one number."""
    figures: list[Figure] = []
    for metric in (results.headline, "texture_bias", "texture_accuracy"):
        if metric not in results.metrics:
            continue
        title = f"{TITLES[metric]} against {x_label}"
        with _drawn(metric, title, figures, xlabel=x_label, ylabel=f"{TITLES[metric]} (%)") as axes:
            for data in results.datasets:
                cells = {x: results.cells[model, data] for model, x in x_of.items()}
                if points := [
                    (x, 100 * mean, 100 * (cell.deviation(metric) or 0))
                    for x, cell in sorted(cells.items())
                    if (mean := cell.mean(metric)) is not None
                ]:
                    x, y, spread = np.transpose(points)
                    is_own = next(iter(cells.values())).conditions.cue_conflicts == OWN_CONFLICTS
                    label = data + " (own cue conflicts)" * is_own
                    [line] = axes.plot(x, y, marker="o", label=label)
                    axes.fill_between(x, y - spread, y + spread, color=line.get_color(), alpha=0.2)
    return figures
