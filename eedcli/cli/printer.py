"""What is printed while a duplicate is made or a model trained."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from eedcli.cli.console import (
    Progress,
    counted,
    duration,
    printable,
    say,
    show,
    show_json,
    show_table,
)
from eedcli.cluster import Shard
from eedcli.devices import CPU
from eedcli.pipeline.execute import Summary
from eedcli.pipeline.journal import CARRIED, TRANSFORMED
from eedcli.pipeline.plan import Plan
from eedcli.pipeline.worker import FAILED, LEFT_OUT, UP_TO_DATE, Result

STATUSES = (TRANSFORMED, CARRIED, UP_TO_DATE, LEFT_OUT, FAILED)


def _word(status: str) -> str:
    return status.replace(" ", "_")


def _counts_line(counts: Counter[str], reasons: Counter[str]) -> str:
    why = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
    labels = {CARRIED: "carried over", LEFT_OUT: f"{LEFT_OUT} ({why})" if why else LEFT_OUT}
    shown = (status for status in STATUSES if status != UP_TO_DATE or counts[status])
    return ", ".join(f"{counts[status]:,} {labels.get(status, status)}" for status in shown)


class DuplicatePrinter:
    def __init__(self, destination: str | None, *, as_json: bool, quiet: bool) -> None:
        """`destination` is as the user typed it. Without one, it serves one plan after another."""
        self.typed, self.as_json, self.quiet = destination, as_json, quiet
        self.destination, self.started = destination, time.monotonic()
        self.bar = Progress("photographs", quiet=quiet)
        self.reasons: Counter[str] = Counter()

    def close(self) -> None:
        self.bar.close()

    def advance(self, share: float) -> None:
        self.bar.advance(share, 1)

    def begin(self, plan: Plan, devices: Sequence[str]) -> None:
        self.destination = self.typed or str(plan.destination)
        self.bar, self.reasons = Progress("photographs", quiet=self.quiet), Counter()
        if self.quiet:
            return
        labels = len(plan.dataset.label_images)
        cores = counted(plan.options.workers, "core")
        shard = f", shard {plan.options.shard}" if plan.options.shard.count > 1 else ""
        say(
            f"{printable(plan.dataset.tree.root)} ({plan.dataset.layout_name}): "
            f"{counted(len(plan.dataset.photos), 'photograph')}, {counted(labels, 'label image')}, "
            f"{counted(len(plan.dataset.others) - labels, 'other file')}; "
            f"on {cores if list(devices) == [CPU] else ', '.join(devices)}{shard}"
        )

    def progress(self, done: float, total: int) -> None:
        sys.stdout.flush()
        self.bar.update(done, total)

    def result(self, result: Result) -> None:
        if result.status == LEFT_OUT:
            self.reasons[str(result.reason)] += 1
        if result.status == FAILED:
            self.bar.clear()
            say(printable(f"eed: {result.key}: {result.reason}"))
        if self.as_json:
            record = {"type": "file", "file": result.key, "status": _word(result.status)}
            show_json(record | {"outputs": result.outputs, "reason": result.reason})

    def end(self, summary: Summary, shard: Shard) -> None:
        self.bar.close()
        seconds, self.started = time.monotonic() - self.started, time.monotonic()
        complete = summary.whole_done == summary.whole and not summary.failed
        if self.as_json:
            show_json(
                {"type": "summary", "destination": self.destination, "shard": str(shard)}
                | {_word(status): summary.counts[status] for status in STATUSES}
                | {"whole_done": summary.whole_done, "whole": summary.whole}
                | {"complete": complete, "seconds": round(seconds, 3)}
            )
        elif not self.quiet:
            counts = _counts_line(summary.counts, self.reasons)
            show(f"{self.destination}: {counts}, in {duration(seconds)}.")
            if shard.count > 1:
                done, whole = summary.whole_done, summary.whole
                share = f"{done:,} of {whole:,} files are done ({done * 100 // whole} %)"
                show(f"Shard {shard} has ended. Of the whole, {share}.")

    def dry_run(self, plan: Plan) -> None:
        folders = [
            {"images": g.pattern, "count": len(g.files), "role": str(g.role), "by": g.reason}
            for g in sorted(plan.dataset.groups, key=lambda g: g.folder)
        ]
        counts = Counter({LEFT_OUT: len(plan.left_out), FAILED: len(plan.failures)})
        for item in plan.share:
            status = item.role if item.variants else UP_TO_DATE
            counts[status] += 1 + len(plan.moved.get(item.key, ()))
        for key, reason in plan.failures.items():
            say(printable(f"eed: {key}: {reason}"))
        if self.as_json:
            for folder in folders:
                show_json({"type": "folder"} | folder)
            summary = {"type": "summary", "dry_run": True, "layout": plan.dataset.layout_name}
            show_json(summary | {_word(status): counts[status] for status in STATUSES})
            return
        rows = ([str(value) for value in folder.values()] for folder in folders)
        show_table(rows, ("Images", "Count", "Taken for", "By"))
        show(f"A run would end with {_counts_line(counts, Counter(plan.left_out.values()))}.")

    def image(self, source: str, outputs: list[str], *, dry_run: bool) -> None:
        if not dry_run:
            self.result(Result(source, TRANSFORMED, outputs))
            self.end(Summary(Counter({TRANSFORMED: 1}), 1, 1), Shard())
        elif self.as_json:
            show_json({"type": "summary", "dry_run": True, "file": source, "outputs": outputs})
        else:
            show(f"A run would turn {source} into {', '.join(outputs)}.")


class TrainingPrinter:
    def __init__(self, *, quiet: bool) -> None:
        self.quiet, self.started, self.last = quiet, time.monotonic(), ""
        self.bar = Progress("steps", quiet=quiet)

    def close(self) -> None:
        self.bar.close()

    def begin(self) -> None:
        self.started, self.last = time.monotonic(), ""

    def step(self, done: int, steps: int, loss: float) -> None:
        if not self.last:
            self.bar = Progress("steps", quiet=self.quiet)
            self.bar.done_before = done
        self.last = f", last loss {loss:.4g}"
        self.bar.update(done, steps, f"loss {loss:.4g}")

    def end(self, out: Path, *, trained: bool) -> None:
        self.close()
        took = f"trained in {duration(time.monotonic() - self.started)}{self.last}"
        if not self.quiet:
            show(f"{out}: {took if trained else 'already trained'}.")
