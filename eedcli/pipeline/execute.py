"""Carry out a plan: claim DST, run the workers, account for every file."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from eedcli.cluster import Shard
from eedcli.devices import CPU, choose
from eedcli.errors import EedError, Stopped, cause_of
from eedcli.files import digest
from eedcli.pipeline.duplicate import claim, remove_parts
from eedcli.pipeline.journal import INDEX, Entry
from eedcli.pipeline.manifest import write_plan
from eedcli.pipeline.plan import Plan
from eedcli.pipeline.stages import leave_cores_to_workers
from eedcli.pipeline.worker import FAILED, LEFT_OUT, UP_TO_DATE, Result, Work

TICK_SECONDS = 0.2
STOP_SECONDS = 2.5
LAST_COMMIT_SECONDS = 1.0


@dataclass(frozen=True)
class Summary:
    counts: Counter[str]
    """This shard's files by status."""
    whole_done: int
    whole: int

    @property
    def failed(self) -> int:
        return self.counts[FAILED]


class Observer(Protocol):
    """Called on the thread that called `execute`."""

    def begin(self, plan: Plan, devices: Sequence[str]) -> None: ...

    def end(self, summary: Summary, shard: Shard) -> None: ...

    def result(self, result: Result) -> None: ...

    def progress(self, done: float, total: int) -> None:
        """In photographs."""


def execute(plan: Plan, observer: Observer) -> Summary:
    devices = choose(plan.options.device) if plan.operation.uses_device else [CPU]
    leave_cores_to_workers()
    observer.begin(plan, devices)
    counts: Counter[str] = Counter()
    work = Work(plan, devices)

    def report() -> None:
        while work.results:
            result = work.results.popleft()
            along = (Result(key, result.status) for key in plan.moved.get(result.key, ()))
            for each in (result, *along):
                counts[each.status] += 1
                observer.result(each)
        observer.progress(sum(work.partial.copy().values()), work.photographs)

    def wait_for(thread: threading.Thread) -> None:
        while thread.is_alive() and not errors:
            report()
            thread.join(TICK_SECONDS)

    with _writing(plan):
        _prepare(plan)
    work.results += (Result(key, LEFT_OUT, reason=why) for key, why in plan.left_out.items())
    work.results += (Result(key, FAILED, reason=why) for key, why in plan.failures.items())
    work.results += (Result(item.key, UP_TO_DATE) for item in plan.share if not item.variants)
    errors: list[BaseException] = []
    committer = _start(work.keep_journals, work, errors)
    threads = [_start(work.run, work, errors) for _ in range(work.workers)]
    try:
        for thread in threads:
            wait_for(thread)
        if not errors:
            work.workers_ended.set()
            wait_for(committer)
        report()
    finally:
        work.stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        work.workers_ended.set()
        committer.join(max(0, deadline - time.monotonic()) + LAST_COMMIT_SECONDS)
        _tidy(plan)
    with _writing(plan):
        if errors:
            raise errors[0]
        done = _whole_done(plan)
        if done == len(plan.items) or plan.options.shard.count == 1:
            _write_index(plan)
    observer.end(summary := Summary(counts, done, len(plan.items)), plan.options.shard)
    return summary


def _write_index(plan: Plan) -> None:
    """By whichever shard ends last."""
    for duplicate in plan.duplicates.values():
        entries = duplicate.journal.entries
        notes = {key: entry.notes for key, entry in sorted(entries.items()) if entry.notes}
        for key, data in plan.operation.index(notes).items():
            entry = duplicate.intact(key, INDEX)
            if entry is None or entry.outputs[0].sha256 != digest(data):
                duplicate.record(Entry(key, INDEX, outputs=(duplicate.write(key, data, key),)))
        duplicate.journal.commit()
        duplicate.journal.close()


def _start(task: Callable[[], None], work: Work, errors: list[BaseException]) -> threading.Thread:
    def run() -> None:
        try:
            task()
        except Stopped:
            pass
        except BaseException as error:
            errors.append(error)
            work.stopping.set()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


@contextmanager
def _writing(plan: Plan) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EedError(
            f"Cannot write to {plan.destination}: {cause_of(error)}. "
            "Finished files are kept; mend that, and run the same command again."
        ) from None


def _prepare(plan: Plan) -> None:
    for folder, manifest in plan.manifests.items():
        claim(folder, manifest, sharded=plan.options.shard.count > 1)
    roles = {item.key: item.role for item in plan.items}
    roles |= dict.fromkeys(plan.dataset.tree.unreadable, FAILED)
    roles |= dict.fromkeys(plan.operation.index({}), INDEX)
    whole = plan.options.only is None
    files = [file.key for file in plan.dataset.photos + plan.dataset.others] if whole else []
    unused = [key for key in (*files, *plan.dataset.tree.left_out) if key not in roles]
    for duplicate in plan.duplicates.values():
        write_plan(duplicate.root, roles, unused, whole=whole)
        for empty in plan.dataset.tree.empty_folders if plan.operation.same_tree else ():
            duplicate.make_folder(empty)


def _tidy(plan: Plan) -> None:
    for duplicate in plan.duplicates.values():
        duplicate.journal.close()
    mine = {item.key for item in plan.share}
    for folder in plan.manifests:
        remove_parts(folder, others=(item.key for item in plan.items if item.key not in mine))


def _whole_done(plan: Plan) -> int:
    journals = [duplicate.journal for duplicate in plan.duplicates.values()]
    for journal in journals:
        journal.refresh()
    return sum(
        all(
            (entry := journal.entries.get(item.key)) is not None
            and not entry.error
            and [source[:2] for source in entry.sources] == [(f.key, f.size) for f in item.files]
            for journal in journals
        )
        for item in plan.items
    )
