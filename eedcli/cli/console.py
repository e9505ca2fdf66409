"""Results go to standard output; progress and messages to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

FIRST_LOG_SECONDS = 5
LOG_SECONDS = 30


def printable(text: str) -> str:
    """File names may hold newlines, terminal escapes and bytes that are no text at all."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    is_raw_byte = "\udc80" <= character <= "\udcff"
    return f"\\x{ord(character) - 0xDC00:02x}" if is_raw_byte else ascii(character)[1:-1]


def say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


def show(line: str) -> None:
    print(printable(line))


def show_json(record: dict[str, Any]) -> None:
    print(json.dumps(record))


def show_table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Folded to fit a terminal. In a pipe, each row is one whole line."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    on_terminal = sys.stdout.isatty()
    lines = box.SIMPLE_HEAD if on_terminal and header else None
    table = Table(box=lines, show_header=bool(header), show_edge=False, pad_edge=False)
    body = [[Text(printable(cell)) for cell in row] for row in rows]  # Names are never markup.
    for heading in header or [""] * len(body[0] if body else ()):
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in body:
        table.add_row(*row)
    console = Console(width=None if on_terminal else 1_000_000, force_terminal=on_terminal)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Progress:
    """A bar on a terminal; in a log file, a timed line now and then."""

    def __init__(self, unit: str, *, quiet: bool) -> None:
        self.unit, self.quiet = unit, quiet
        self.started = time.monotonic()
        self._next_line = FIRST_LOG_SECONDS
        self._bar: Any = None
        self._note, self._done = "", 0.0
        self.done_before = 0.0
        """By an earlier run, and so no part of the rate."""

    def update(self, done: float, total: int, note: str = "") -> None:
        if self.quiet or not total:
            return
        self._note = f", {note}" if note else ""
        done, elapsed = min(done, total), time.monotonic() - self.started
        if sys.stderr.isatty():
            self._draw(done, total, elapsed)
        elif elapsed >= self._next_line:
            self._next_line = int(elapsed) + LOG_SECONDS
            status = self._status(done, total, elapsed)
            say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {done / total:4.0%} {status}")

    def advance(self, share: float, total: int) -> None:
        self._done += share
        self.update(self._done, total)

    def _status(self, done: float, total: int, elapsed: float) -> str:
        rate = (done - self.done_before) / max(elapsed, 1e-9)
        left = duration((total - done) / rate) if rate else "unknown time"
        return f"{int(done):,}/{total:,} {self.unit}, {rate:.3g} a second, {left} left{self._note}"

    def _draw(self, done: float, total: int, elapsed: float) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar}| {desc}"
            self._bar = tqdm(total=1, bar_format=layout, leave=False, dynamic_ncols=True)
        self._bar.n = done / total
        self._bar.set_description_str(self._status(done, total, elapsed))

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def restart(self) -> None:
        self.clear()
        self.started, self._done = time.monotonic(), 0.0

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
