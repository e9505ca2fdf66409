"""A report as files: JSON, CSV, Markdown, LaTeX, figures and one self-contained HTML page."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eedcli import __version__
from eedcli.files import csv_text, reading_record, require_own, write_record, write_whole
from eedcli.learning.evaluation.results import Results
from eedcli.report import figures, tables
from eedcli.report.figures import Figure
from eedcli.report.tables import Table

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
    return Report("Evaluation", "", results, list(tables.result_tables(results)), drawn)


def check_folder(folder: Path) -> None:
    """A report may replace an earlier report, and nothing else."""
    require_own(folder, _INVENTORY, "report")


def write_report(report: Report, folder: Path) -> None:
    check_folder(folder)
    texts = {
        "results.json": json.dumps(report.results.to_json(), indent=2),
        "results.csv": csv_text(_result_rows(report.results)),
        "tables.md": "\n".join(map(markdown, report.tables)),
        "tables.tex": "\n".join(map(latex, report.tables)),
        "report.html": _html(report),
    }
    if len(segments := list(_segment_rows(report.results))) > 1:
        texts["segments.csv"] = csv_text(segments)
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


def _result_rows(results: Results) -> Iterator[Sequence[object]]:
    yield "model", "data", "metric", "mean", "deviation", "runs"
    for pair, cell in results.cells.items():
        for metric in cell.metrics:
            yield *pair, metric, cell.mean(metric), cell.deviation(metric), len(cell.values(metric))
    for model, scores in results.cue_decomposition().items():
        yield from ((model, "", metric, value, None, None) for metric, value in scores.items())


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
