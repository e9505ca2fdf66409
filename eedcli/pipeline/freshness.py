"""Whether a duplicate may be learned from and scored: complete, and up to date with its source."""

import os
from collections.abc import Iterator
from pathlib import Path

from eedcli.data.digests import digests
from eedcli.data.tree import File, scan, split_key
from eedcli.errors import EedError, some
from eedcli.pipeline.duplicate import Duplicate
from eedcli.pipeline.journal import TRANSFORMED, Entry, Source
from eedcli.pipeline.manifest import Manifest, enclosing_duplicate, read_plans

_LARGEST_LABEL = 16_000_000
_PROSE = {".md", ".rst", ".pdf", ".html", ".py", ".sh", ".ipynb", ".log"}
"""Files that decide no number."""


def require_complete(duplicate: Duplicate, *, skip_failed: bool) -> None:
    roles, entries = read_plans(duplicate.root)[0], duplicate.journal.entries
    missing = [key for key, role in roles.items() if not duplicate.intact(key, role)]
    failed = {k for k in missing if k in entries and entries[k].error and roles[k] == TRANSFORMED}
    if not roles or (missing and not (skip_failed and len(failed) == len(missing))):
        cure = ", or leave out what failed with --skip-bad" * (len(failed) == len(missing) > 0)
        raise EedError(
            f"{duplicate.root} is an incomplete duplicate: it lacks {some(missing or ['.'], 3)}. "
            f"Run the command that made it again{cure}."
        )


def require_current(
    duplicate: Duplicate, manifest: Manifest, source: Path | None = None, *, skip_failed: bool
) -> None:
    """`source` is where its source is now, if not where it was. Its ancestors are checked too."""
    root, entries = duplicate.root, duplicate.journal.entries
    roles, unused, whole = read_plans(root)
    unplanned = (root / out.key for key in entries.keys() - roles for out in entries[key].outputs)
    if leftovers := sorted(str(path) for path in unplanned if os.path.lexists(path)):
        raise EedError(
            f"{root} has leftovers of files that were moved or deleted in its source. "
            f"Delete {some(leftovers, 3)}."
        )
    origin = os.path.realpath(source or manifest.source)
    if not (os.path.isdir(origin) and os.access(origin, os.R_OK | os.X_OK)):
        return
    planned = [entries[key] for key in roles if key in entries]
    found = _changes(origin, planned, roles.keys() | unused if whole else None)
    if changes := [f"{key} is {how}" for key, how in found if not _is_prose(key)]:
        raise EedError(
            f"{root} is outdated: in {origin}, {some(changes, 3)}. "
            "Run the command that made it again."
        )
    parent, its_manifest = enclosing_duplicate(Path(origin))
    if parent and its_manifest and source is None:
        before, below = Duplicate(parent), f"{origin}/".removeprefix(f"{parent}/")
        had = {below + key for key in roles.keys() | unused}
        lost = _never_passed_on(before, had, below) if whole and not skip_failed else []
        if lost:
            raise EedError(f"{root} is from {parent}, which lacks {some(lost, 3)}. Mend both.")
        require_current(before, its_manifest, skip_failed=skip_failed)


def _never_passed_on(parent: Duplicate, had: set[str], below: str) -> list[str]:
    def was_there(key: str) -> bool:
        entry = parent.journal.entries.get(key)
        return bool(entry and not entry.error and all(out.key in had for out in entry.outputs))

    planned = (key for key in read_plans(parent.root)[0] if key.startswith(below))
    return [key for key in planned if not was_there(key)]


def _changes(origin: str, made: list[Entry], known: set[str] | None) -> Iterator[tuple[str, str]]:
    """`known` are all the files that the source had, if all of it was duplicated."""
    files = {file.key: file for file in scan(origin).files}
    sources = {source for entry in made for source in entry.sources}
    photos = [entry.sources[0] for entry in made if entry.role == TRANSFORMED and entry.sources]
    if _has_any(files, photos):
        yield from ((key, "gone") for key in sorted({s.key for s in sources} - files.keys()))
        yield from ((key, "new") for key in files if known is not None and key not in known)
    there = ((source, files[source.key]) for source in sorted(sources) if source.key in files)
    # Labels from one archive can agree in size and time, so they are compared by content.
    small = {s for s in sources - set(photos) if s.size < _LARGEST_LABEL}
    doubted = [(s, file) for s, file in there if s in small or _is_touched(s, file)]
    for (own, file), sha256 in zip(doubted, digests(f for _, f in doubted), strict=True):
        if sha256 != own.sha256:
            yield own.key, "changed" if _is_touched(own, file) else "changed (run `eed verify`)"


def _is_touched(source: Source, file: File) -> bool:
    return (source.size, source.mtime) != (file.size, file.mtime)


def _has_any(files: dict[str, File], photos: list[Source]) -> bool:
    """Under any name. If not, the source is absent: unmounted, or deleted to save space."""
    if any(photo.key in files for photo in photos):
        return True
    sizes, hashes = {photo.size for photo in photos}, {photo.sha256 for photo in photos}
    return not hashes.isdisjoint(digests(file for file in files.values() if file.size in sizes))


def _is_prose(key: str) -> bool:
    _, stem, suffix = split_key(key)
    return suffix in _PROSE or stem.upper() in ("README", "LICENSE")
