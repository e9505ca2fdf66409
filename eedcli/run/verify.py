"""Check a duplicate against its records and, where that is at hand, against its source."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from eedcli.data.dataset import open_files
from eedcli.data.tree import File, scan
from eedcli.errors import UsageError, cause_of
from eedcli.files import PART_PREFIX, file_digest
from eedcli.run.duplicate import Duplicate
from eedcli.run.journal import Entry, Journal
from eedcli.run.manifest import Manifest, read_manifest, read_plans

_FILES_PER_TASK = 64


@dataclass
class Verdict:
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
) -> Iterator[Verdict]:
    manifest = read_manifest(root)
    if manifest is None:
        raise UsageError(f"{root} has no .eed-manifest.json, so it is not a duplicate made by eed.")
    if not manifest.variants:
        yield _verify(root, manifest, source, workers, progress)
    for name in manifest.variants:
        own = read_manifest(root / name)
        if own is None:
            yield Verdict(root / name, None, problems={".": "missing"})
        elif not manifest.settings.items() <= own.settings.items():
            yield Verdict(root / name, None, problems={".": "made with other settings"})
        else:
            yield _verify(root / name, own, source, workers, progress)


def unfinished(root: Path) -> list[str]:
    """The files that a duplicate lacks, going by its records and their sizes alone."""
    roles, _, _ = read_plans(root)
    duplicate = Duplicate(root)
    return (
        [key for key, role in roles.items() if not duplicate.intact(key, role)] if roles else ["."]
    )


def _verify(
    root: Path,
    manifest: Manifest,
    source: Path | None,
    workers: int,
    progress: Callable[[float, int], None],
) -> Verdict:
    roles, left_out, whole = read_plans(root)
    journal = Journal(root)
    origin = os.path.realpath(source or manifest.source)
    verdict = Verdict(root, origin if os.path.isdir(origin) else None, len(roles), whole)
    problems = verdict.problems
    if not roles:
        problems["."] = "the run was stopped before it began"
    sources = {file.key: file for file in open_files(origin)[1]} if verdict.source else None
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

    def faults(start: int) -> list[tuple[Entry, str]]:
        entries = finished[start : start + _FILES_PER_TASK]
        return [(e, why) for e in entries if (why := _fault(e, root, sources, source_digest))]

    pool = ThreadPoolExecutor(workers)
    try:
        starts = range(0, len(finished), _FILES_PER_TASK)
        for start, found in zip(starts, pool.map(faults, starts), strict=True):
            progress(min(start + _FILES_PER_TASK, len(finished)), len(finished))
            for entry, why in found:
                problems[entry.key] = why
                try:
                    # Another folder's differences say nothing about the recorded source.
                    if "SRC" not in why or (
                        why.startswith("changed") and origin == manifest.source
                    ):
                        journal.append(entry._replace(error=why))
                except OSError:
                    verdict.noted = False
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        journal.close()
    problems |= _strays(root, journal, roles)
    return verdict


def _fault(
    entry: Entry, root: Path, sources: dict[str, File] | None, source_digest: Callable[[File], str]
) -> str | None:
    for output in entry.outputs:
        which = "" if output.key == entry.key else f" ({output.key})"
        try:
            if file_digest(f"{root}/{output.key}") != output.sha256:
                return f"damaged: it differs from what was written{which}"
        except OSError as error:
            gone = isinstance(error, FileNotFoundError)
            return f"{'missing' if gone else cause_of(error)}{which}"
    for source in entry.sources if sources is not None else ():
        assert sources is not None
        if source.key not in sources:
            return "no longer in SRC; restore it, or delete its duplicate"
        try:
            if source_digest(sources[source.key]) != source.sha256:
                return "changed in SRC since"
        except OSError as error:
            return f"unreadable in SRC: {cause_of(error)}"
    return None


def _strays(root: Path, journal: Journal, roles: dict[str, str]) -> dict[str, str]:
    tree = scan(str(root))
    ours = {output.key for entry in journal.entries.values() for output in entry.outputs}
    strays = [file.key for file in tree.files if file.key not in ours and file.key not in roles]
    parts = [key for key in tree.left_out if key.startswith(PART_PREFIX)]
    return dict.fromkeys(strays, "not made by eed; delete it or move it away") | dict.fromkeys(
        parts, "unfinished: a run is under way, or was killed"
    )
