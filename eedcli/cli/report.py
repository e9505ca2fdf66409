"""What a dataset command prints."""

import sys
import time
from collections import Counter
from collections.abc import Sequence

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
from eedcli.run.journal import CARRIED, TRANSFORMED
from eedcli.run.pipeline import Summary
from eedcli.run.plan import Plan
from eedcli.run.worker import FAILED, LEFT_OUT, UP_TO_DATE, Result

STATUSES = (TRANSFORMED, CARRIED, UP_TO_DATE, LEFT_OUT, FAILED)


def _word(status: str) -> str:
    return status.replace(" ", "_")


def _counts_line(counts: Counter[str], reasons: Counter[str]) -> str:
    why = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
    labels = {CARRIED: "carried over", LEFT_OUT: f"{LEFT_OUT} ({why})" if why else LEFT_OUT}
    shown = (status for status in STATUSES if status != UP_TO_DATE or counts[status])
    return ", ".join(f"{counts[status]:,} {labels.get(status, status)}" for status in shown)


class Report:
    def __init__(self, destination: str, bar: Progress, *, as_json: bool, quiet: bool) -> None:
        self.destination, self.bar, self.as_json, self.quiet = destination, bar, as_json, quiet
        self.started = time.monotonic()
        self.reasons: Counter[str] = Counter()

    def begin(self, plan: Plan, devices: Sequence[str]) -> None:
        self.bar.started = time.monotonic()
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
        seconds = time.monotonic() - self.started
        complete = summary.whole_done == summary.whole and not summary.counts[FAILED]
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
        for task in plan.share:
            status = task.role if task.variants else UP_TO_DATE
            counts[status] += 1 + len(plan.moved.get(task.key, ()))
        for key, reason in plan.failures.items():
            say(printable(f"eed: {key}: {reason}"))
        if self.as_json:
            for folder in folders:
                show_json({"type": "folder"} | folder)
            summary = {"type": "summary", "dry_run": True, "layout": plan.dataset.layout_name}
            show_json(summary | {_word(status): counts[status] for status in STATUSES})
            return
        rows = ([str(value) for value in folder.values()] for folder in folders)
        show_table([("Images", "Count", "Taken for", "By"), *rows])
        show(f"A run would end with {_counts_line(counts, Counter(plan.left_out.values()))}.")

    def dry_run_of_image(self, source: str, outputs: list[str]) -> None:
        if self.as_json:
            show_json({"type": "summary", "dry_run": True, "file": source, "outputs": outputs})
        else:
            show(f"A run would turn {source} into {', '.join(outputs)}.")
