"""What a worker thread does: read, operate, write, journal."""

import errno
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from eedcli.data.discovery.roles import doubt_about
from eedcli.data.images.decode import MAX_FILE_BYTES
from eedcli.data.indexes import Repointer, is_index
from eedcli.errors import BadFile, Stopped, cause_of
from eedcli.files import digest
from eedcli.pipeline import stages
from eedcli.pipeline.batches import Batcher
from eedcli.pipeline.journal import BASIS, CARRIED, LEADS_TO, ORIGIN, TRANSFORMED, Entry, Source
from eedcli.pipeline.operation import Context, Loaded, Output, Sample
from eedcli.pipeline.plan import Item, Plan, reusable

UP_TO_DATE, LEFT_OUT, FAILED = "up to date", "left out", "failed"
_ENDS_THE_RUN = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)
_COMMIT_SECONDS = 0.15
_BACKLOG = 5000
"""Files that may wait for a slow disk. It bounds what a kill loses."""


class Result(NamedTuple):
    key: str
    status: str
    outputs: Sequence[str] = ()
    reason: str | None = None


class Work:
    """The state that the workers of a run share."""

    def __init__(self, plan: Plan, devices: Sequence[str]) -> None:
        self.plan = plan
        self.todo = deque(item for item in plan.share if item.variants)
        self.results: deque[Result] = deque()
        """Those that are in the journals."""
        self._uncommitted: deque[Result] = deque()
        self.stopping, self.workers_ended = threading.Event(), threading.Event()
        self.batcher = Batcher(devices, plan.options.batch_size)
        self.photographs = sum(item.role == TRANSFORMED for item in self.todo)
        cores = plan.options.workers
        wanted = cores if self.batcher.on_cpu else max(cores, 2 * len(devices))
        self.workers = min(wanted, len(self.todo))
        self.partial: dict[int, float] = {}
        """Photographs done by each thread, with those under way counted in part."""
        self._unstarted = self.photographs
        self._lock = threading.Lock()
        self._companion_digest = cache(lambda file: file.digest())
        self._repointers = {
            name: Repointer(plan.dataset, duplicate.real, plan.manifests[duplicate.root].ancestors)
            for name, duplicate in plan.duplicates.items()
        }

    def run(self) -> None:
        self.partial[threading.get_ident()] = 0
        while self.todo and not self.stopping.is_set():
            if taken := self._take():
                self._transform(taken)

    def keep_journals(self) -> None:
        """On a thread of its own, so that no worker, pipe or signal holds a commit up."""
        is_last = False
        while not is_last:
            is_last = self.workers_ended.wait(_COMMIT_SECONDS)
            count = len(self._uncommitted)
            for duplicate in self.plan.duplicates.values():
                duplicate.journal.commit()
            self.results.extend([self._uncommitted.popleft() for _ in range(count)])

    def _finish(self, result: Result) -> None:
        self._uncommitted.append(result)
        while len(self._uncommitted) > _BACKLOG and not self.stopping.is_set():
            self.stopping.wait(_COMMIT_SECONDS)

    def _take(self) -> dict[str, tuple[Item, Loaded, str]]:
        """Carry files over and decode photographs, until there is a batch."""
        taken: dict[str, tuple[Item, Loaded, str]] = {}
        pixels, fair_share = 0, -(-self.photographs // self.workers)
        while not (self.batcher.is_full(len(taken), pixels) or self.stopping.is_set()):
            try:
                item = self.todo.popleft()
            except IndexError:
                break
            with self._failure_recorded(item):
                if reason := self.plan.dataset.strays.get(item.key):
                    raise BadFile(doubt_about(reason))
                if (item := self._unless_only_touched(item)).variants and item.role == CARRIED:
                    self._carry(item)
                elif item.variants:
                    taken[item.key] = item, *self._load(item)
                    pixels += taken[item.key][1].picture.colour[..., 0].size
            if item.role == TRANSFORMED and item.key not in taken:
                self._start(1)
                self.partial[threading.get_ident()] += 1
            if taken and len(taken) >= fair_share:
                break
        return taken

    def _unless_only_touched(self, item: Item) -> Item:
        """A copy of SRC has new times and the same content, which needs no new work."""
        needed = []
        for name in item.variants:
            duplicate = self.plan.duplicates[name]
            entry = reusable(item, duplicate, self.plan.options.link)
            if entry and [(s.key, s.sha256) for s in entry.sources] == [
                (s.key, s.sha256) for s in self._sources(item, item.files[0].digest())
            ]:
                sources = self._sources(item, entry.sources[0].sha256)
                duplicate.journal.stage(entry._replace(sources=sources))
            else:
                needed.append(name)
        if not needed:
            self._finish(Result(item.key, UP_TO_DATE))
        return item._replace(variants=tuple(needed))

    def _sources(self, item: Item, first_digest: str) -> tuple[Source, ...]:
        digests = [first_digest, *map(self._companion_digest, item.files[1:])]
        pairs = zip(item.files, digests, strict=True)
        return tuple(Source(file.key, file.size, file.mtime, sha256) for file, sha256 in pairs)

    def _carry(self, item: Item) -> None:
        file = item.files[0]
        index = file.read() if is_index(file.key) and file.size < MAX_FILE_BYTES else b""
        for name in item.variants:
            duplicate = self.plan.duplicates[name]
            repointed, is_absolute = (
                self._repointers[name].repoint(file, index) if index else (index, False)
            )
            if repointed != index:
                written, sha256 = duplicate.write(file.key, repointed, file.key), digest(index)
            else:
                written = duplicate.carry(file, self.plan.options.link)
                sha256 = written.sha256
            notes = (
                {LEADS_TO: duplicate.real if is_absolute else None} if is_index(file.key) else None
            )
            sources = self._sources(item, sha256)
            duplicate.record(Entry(file.key, CARRIED, sources, (written,), None, notes))
        self._report(item, [(name, file.key) for name in item.variants])

    def _load(self, item: Item) -> tuple[Loaded, str]:
        loaded, data = stages.load(Sample(item.files[0], item.files[1:]), self.plan.options)
        self.plan.dataset.judge.check(loaded.sample.photo, loaded.picture)
        return loaded, digest(data)

    def _start(self, count: int) -> int:
        """Threads for these photographs. Those that make no full round share the idle cores."""
        with self._lock:
            cores = self.plan.options.workers
            last_round = self.photographs % cores
            self._unstarted -= count
            return -(-cores // last_round) if self._unstarted < last_round else 1

    def _transform(self, taken: dict[str, tuple[Item, Loaded, str]]) -> None:
        threads, thread = self._start(len(taken)), threading.get_ident()
        finished = self.partial[thread]

        def operate(batch: list[Loaded], device: str) -> list[Output]:
            def progress(share: float) -> None:
                if self.stopping.is_set():
                    raise Stopped
                self.partial[thread] += share * len(batch)

            progress(0)
            needed = (
                name for loaded in batch for name in taken[loaded.sample.photo.key][0].variants
            )
            context = Context(device, threads, frozenset(needed), progress)
            return list(self.plan.operation(batch, context))

        for batch, outputs in self.batcher.run(
            [loaded for _, loaded, _ in taken.values()], operate
        ):
            made: dict[str, list[Output]] = {loaded.sample.photo.key: [] for loaded in batch}
            for output in () if isinstance(outputs, Exception) else outputs:
                made[output.source.sample.photo.key].append(output)
            for key, own in made.items():
                item, _, sha256 = taken[key]
                with self._failure_recorded(item):
                    if isinstance(outputs, Exception):
                        raise outputs
                    self._write(item, own, sha256)
            self.partial[thread] = finished = finished + len(batch)

    def _write(self, item: Item, outputs: list[Output], sha256: str) -> None:
        placed = []
        for name in item.variants:
            duplicate = self.plan.duplicates[name]
            written, notes = [], dict[str, Any]()
            for output in (output for output in outputs if output.variant == name):
                written.append(
                    duplicate.write(*stages.encoded(output, self.plan.options), owner=item.key)
                )
                notes |= output.notes
            if origin := self.plan.origins.get(sha256):
                notes[ORIGIN] = origin
            if item.basis:
                notes[BASIS] = item.basis
            sources = self._sources(item, sha256)
            entry = Entry(item.key, TRANSFORMED, sources, tuple(written), None, notes or None)
            duplicate.record(entry)
            placed += [(name, file.key) for file in written]
        self._report(item, placed)

    def _report(self, item: Item, placed: list[tuple[str, str]]) -> None:
        paths = [f"{name}/{key}" if name else key for name, key in placed]
        self._finish(Result(item.key, item.role, paths))

    @contextmanager
    def _failure_recorded(self, item: Item) -> Iterator[None]:
        """One bad file does not stop the rest. A full disk does."""
        try:
            yield
        except (BadFile, MemoryError, OSError) as error:
            if isinstance(error, OSError) and error.errno in _ENDS_THE_RUN:
                raise
            reason = cause_of(error)
            if isinstance(error, OSError) and error.filename not in (None, item.files[0].path):
                reason += f" ({error.filename2 or error.filename})"
            for name in item.variants:
                journal = self.plan.duplicates[name].journal
                # An older output stays on record, so that it is never taken for a stranger's file.
                older = journal.entries.get(item.key, Entry(item.key, item.role))
                journal.stage(Entry(item.key, item.role, (), older.outputs, reason))
            self._finish(Result(item.key, FAILED, reason=reason))
