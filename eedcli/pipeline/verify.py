"""Check a duplicate against its records and, where that is at hand, against its source."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eedcli.data.discovery.dataset import Dataset, discover, open_files
from eedcli.data.discovery.selection import Selection
from eedcli.data.images.decode import MAX_FILE_BYTES
from eedcli.data.indexes import Repointer, is_index
from eedcli.data.tree import File, scan
from eedcli.errors import BadFile, UsageError, cause_of
from eedcli.files import PART_PREFIX, file_digest
from eedcli.pipeline.journal import CARRIED, INDEX, LEADS_TO, TRANSFORMED, Entry, Journal
from eedcli.pipeline.manifest import Manifest, read_manifest, read_plans
from eedcli.pipeline.opening import open_data

_FILES_PER_TASK = 64


class Place(Enum):
    """Where a fault is."""

    DUPLICATE = auto()
    SOURCE = auto()
    """A file there has changed."""
    UNKNOWN = auto()
    """A file there is gone, or cannot be read."""


class Fault(NamedTuple):
    text: str
    place: Place = Place.DUPLICATE


@dataclass
class Findings:
    root: Path
    source: str | None
    """None where it was not at hand."""
    files: int = 0
    whole_source: bool = True
    problems: dict[str, str] = field(default_factory=dict)
    noted: bool = True
    """Whether a rerun will learn of the damage."""


def verify(
    root: Path, source: Path | None, workers: int, progress: Callable[[float, int], None]
) -> Iterator[Findings]:
    manifest = read_manifest(root)
    if manifest is None:
        raise UsageError(f"{root} has no .eed-manifest.json, so it is not a duplicate made by eed.")
    if not manifest.variants:
        yield _verify(root, manifest, source, workers, progress)
    for name in manifest.variants:
        own = read_manifest(root / name)
        if own is None:
            yield Findings(root / name, None, problems={".": "missing"})
        elif not manifest.settings.items() <= own.settings.items():
            yield Findings(root / name, None, problems={".": "made with other settings"})
        else:
            yield _verify(root / name, own, source, workers, progress)


def _verify(
    root: Path,
    manifest: Manifest,
    source: Path | None,
    workers: int,
    progress: Callable[[float, int], None],
) -> Findings:
    roles, left_out, whole = read_plans(root)
    journal = Journal(root)
    origin = os.path.realpath(source or manifest.source)
    findings = Findings(root, origin if os.path.isdir(origin) else None, len(roles), whole)
    problems = findings.problems
    if not roles:
        problems["."] = "the run was stopped before it began"
    dataset = _source_of(manifest, origin) if findings.source else None
    sources = {file.key: file for file in dataset.photos + dataset.others} if dataset else None
    misjudged = {} if INDEX in roles.values() else _misjudged(root, manifest, dataset, journal)
    ancestors = [*manifest.ancestors, manifest.source]
    repointer = Repointer(dataset, os.path.realpath(root), ancestors) if dataset else None
    if sources is not None and whole:
        used = roles.keys() | journal.entries.keys() | left_out
        problems |= {key: "missing: new in SRC" for key in sources if key not in used}

    finished = []
    for key in sorted(roles.keys() | journal.entries.keys()):
        entry = journal.entries.get(key)
        if entry is None or entry.role != roles.get(key, entry.role):
            problems[key] = "missing" if entry is None else f"{entry.role}, but should not be"
        elif key not in roles and not any(os.path.lexists(root / o.key) for o in entry.outputs):
            continue  # Gone from SRC, and deleted here too.
        elif whole and key not in roles and sources is None:
            problems[key] = "no longer in SRC; restore it, or delete its duplicate"
        elif entry.error:
            problems[key] = entry.error
        else:
            finished.append(entry)

    source_digest = cache(lambda file: file.digest())

    def faults(start: int) -> list[tuple[Entry, Fault]]:
        entries = finished[start : start + _FILES_PER_TASK]
        found = (
            misjudged.get(entry.key)
            or _fault(entry, root, sources, source_digest)
            or _misleading(entry, root, repointer)
            for entry in entries
        )
        return [(entry, why) for entry, why in zip(entries, found, strict=True) if why]

    pool = ThreadPoolExecutor(workers)
    try:
        starts = range(0, len(finished), _FILES_PER_TASK)
        for start, found in zip(starts, pool.map(faults, starts), strict=True):
            progress(min(start + _FILES_PER_TASK, len(finished)), len(finished))
            for entry, (why, place) in found:
                problems[entry.key] = why
                # Another folder's differences say nothing about the recorded source.
                if place is Place.DUPLICATE or (place, origin) == (Place.SOURCE, manifest.source):
                    journal.stage(entry._replace(error=why))
            try:
                journal.commit()
            except OSError:
                findings.noted = False
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        journal.close()
    problems |= _strays(root, journal, roles)
    return findings


def _source_of(manifest: Manifest, origin: str) -> Dataset:
    try:
        return open_data(Path(origin), manifest.selection).dataset
    except UsageError:  # A glob or a layout no longer fits what is left of it.
        return discover(*open_files(origin), Selection())


def _misjudged(
    root: Path, manifest: Manifest, source: Dataset | None, journal: Journal
) -> dict[str, Fault]:
    """Labels that were transformed, and photographs that were not."""
    if source is None:  # A label that was changed only a little still looks like one.
        if manifest.eed != "0.1.0" or manifest.selection != Selection():
            return {}
        groups = discover(*open_files(str(root)), Selection()).groups
        labels = [f for g in groups if g.reason == "content and pairing" for f in g.files]
        photos = []
    else:
        labels, photos = source.label_images, source.photos
    kinds = (labels, TRANSFORMED, "a label, but transformed"), (photos, CARRIED, "an original")
    return {
        file.key: Fault(why)
        for files, wrong, why in kinds
        for file in files
        if file.key in journal.entries and journal.entries[file.key].role == wrong
    }


def _misleading(entry: Entry, root: Path, repointer: Repointer | None) -> Fault | None:
    if entry.role != CARRIED or not is_index(entry.key):
        return None
    real = os.path.realpath(root) if entry.outputs[0].sha256 != entry.sources[0].sha256 else None
    if not (real or repointer):
        return None
    file = File(str(root), entry.key, entry.outputs[0].size, 0)
    data = file.read() if file.size < MAX_FILE_BYTES else b""
    if real and (
        entry.notes[LEADS_TO] not in (None, real) if entry.notes else os.fsencode(real) not in data
    ):
        return Fault("its paths lead to where DST was before it was moved")
    with suppress(BadFile):
        if repointer is None or repointer.repoint(file, data)[0] == data:
            return None
    return Fault("it leads to the originals, or holds one")


def _fault(
    entry: Entry, root: Path, sources: dict[str, File] | None, source_digest: Callable[[File], str]
) -> Fault | None:
    for output in entry.outputs:
        which = "" if output.key == entry.key else f" ({output.key})"
        try:
            if file_digest(f"{root}/{output.key}") != output.sha256:
                return Fault(f"damaged: it differs from what was written{which}")
        except OSError as error:
            gone = isinstance(error, FileNotFoundError)
            return Fault(f"{'missing' if gone else cause_of(error)}{which}")
    for source in entry.sources if sources is not None else ():
        assert sources is not None
        if source.key not in sources:
            return Fault("no longer in SRC; restore it, or delete its duplicate", Place.UNKNOWN)
        try:
            if source_digest(sources[source.key]) != source.sha256:
                return Fault("changed in SRC since", Place.SOURCE)
        except OSError as error:
            return Fault(f"unreadable in SRC: {cause_of(error)}", Place.UNKNOWN)
    return None


def _strays(root: Path, journal: Journal, roles: dict[str, str]) -> dict[str, str]:
    tree = scan(str(root))
    ours = {output.key for entry in journal.entries.values() for output in entry.outputs}
    strays = [file.key for file in tree.files if file.key not in ours and file.key not in roles]
    parts = [key for key in tree.left_out if key.startswith(PART_PREFIX)]
    return dict.fromkeys(strays, "not made by eed; delete it or move it away") | dict.fromkeys(
        parts, "unfinished: a run is under way, or was killed"
    )
