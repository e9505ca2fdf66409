"""A report as files: JSON, CSV, Markdown, LaTeX, figures and one self-contained HTML page."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eedcli import __version__
from eedcli.files import csv_text, reading_record, require_own, write_record, write_whole
from eedcli.learning.evaluation.results import Results
from eedcli.report import figures, tables
from eedcli.report.figures import Figure
from eedcli.report.tables import Table

_SMOKE = "Smoke test, no result"
_INVENTORY = ".eed-report.json"
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {"[": "{[}", "]": "{]}", "±": r"$\pm$", "\n": " "}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}"}


@dataclass(frozen=True)
class Report:
    title: str
    description: str
    results: Results
    tables: Sequence[Table]
    figures: Sequence[Figure]


def report_of(results: Results, *, with_figures: bool) -> Report:
    drawn = figures.result_figures(results) if with_figures else []
    listed = [*tables.result_tables(results), *tables.condition_tables(results)]
    report = Report("Evaluation", "", results, listed, drawn)
    return marked_as_smoke(report) if results.is_smoke else report


def marked_as_smoke(report: Report) -> Report:
    """In every part, since each may be copied on its own."""
    return Report(
        f"{_SMOKE}: {report.title}",
        f"{_SMOKE}: a tiny model, a few steps and a few samples.",
        replace(report.results, is_smoke=True),
        [replace(table, title=f"{_SMOKE}: {table.title}") for table in report.tables],
        [figures.with_banner(figure, _SMOKE) for figure in report.figures],
    )


def check_folder(folder: Path) -> None:
    """A report may replace an earlier report, and nothing else."""
    require_own(folder, _INVENTORY, "report")


def write_report(report: Report, folder: Path) -> None:
    check_folder(folder)
    texts = {
        "results.json": json.dumps(report.results.to_json(), indent=2),
        "results.csv": _csv(_result_rows(report.results), report.results),
        "tables.md": "\n".join(map(markdown, report.tables)),
        "tables.tex": "\n".join(map(latex, report.tables)),
        "report.html": _html(report),
    }
    if len(segments := list(_segment_rows(report.results))) > 1:
        texts["segments.csv"] = _csv(segments, report.results)
    files = {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    files |= {f"{figure.name}.png": figure.png for figure in report.figures}
    folder.mkdir(parents=True, exist_ok=True)
    inventory = folder / _INVENTORY
    with suppress(FileNotFoundError), reading_record(inventory, "Choose another --out.") as old:
        for name in old["files"]:  # An old figure would pass for a new one.
            (folder / Path(name).name).unlink(missing_ok=True)
    write_record(inventory, {"files": list(files)})
    for name, data in files.items():
        write_whole(folder / name, data)


def _csv(rows: Iterable[Sequence[object]], results: Results) -> str:
    if results.is_smoke:
        rows = ((*row, _SMOKE if number else "note") for number, row in enumerate(rows))
    return csv_text(rows)


def _result_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "model", "data", "metric", "mean", "deviation", "runs"
    for pair, cell in results.cells.items():
        for metric in cell.metrics:
            yield *pair, metric, cell.mean(metric), cell.deviation(metric), len(cell.values(metric))
    for model, sets, scores in results.cue_decomposition():
        yield from ((model, " + ".join(sets), *score, None, None) for score in scores.items())


def _segment_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "model", "data", "seed", "file", "class", "segment", "pixels", "iou", "visibility"
    for pair, cell in results.cells.items():
        for run in cell.runs:
            yield from ((*pair, run.seed, *segment) for segment in run.score.segments)


def markdown(table: Table) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", text).replace("\n", " ")

    lines = [f"| {' | '.join(map(plain, row))} |" for row in (table.header, *table.rows)]
    lines.insert(1, "|---" * len(table.header) + "|")
    return (
        "\n".join([f"### {plain(table.title)}", "", *lines, "", plain(table.note)]).rstrip() + "\n"
    )


def latex(table: Table) -> str:
    def plain(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text)

    header, *rows = (" & ".join(map(plain, row)) + r" \\" for row in (table.header, *table.rows))
    start = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{plain(f'{table.title}. {table.note}')}}}",
    ]
    grid = [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", header, r"\hline", *rows]
    return "\n".join([*start, *grid, r"\end{tabular}", r"\end{table}", ""])


def _html(report: Report) -> str:
    import jinja2

    source = Path(__file__).with_name("report.html").read_text("utf-8")
    template = jinja2.Environment(autoescape=True).from_string(source)
    pictures = [(f.title, base64.b64encode(f.png).decode()) for f in report.figures]
    return template.render(report=report, pictures=pictures, version=__version__)
