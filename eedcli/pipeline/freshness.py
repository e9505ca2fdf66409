"""Whether a duplicate may be learned from and scored: complete, and up to date with its source."""

import os
from collections.abc import Iterator
from pathlib import Path

from eedcli.data.digests import digests
from eedcli.data.tree import scan, split_key
from eedcli.errors import EedError, some
from eedcli.pipeline.duplicate import Duplicate
from eedcli.pipeline.journal import TRANSFORMED, Entry
from eedcli.pipeline.manifest import Manifest, enclosing_duplicate, read_plans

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


def require_current(duplicate: Duplicate, manifest: Manifest, source: Path | None = None) -> None:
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
        require_current(Duplicate(parent), its_manifest)


def _changes(origin: str, made: list[Entry], known: set[str] | None) -> Iterator[tuple[str, str]]:
    """`known` are all the files that the source had, if all of it was duplicated."""
    files = {file.key: file for file in scan(origin).files}
    sources = {source for entry in made for source in entry.sources}
    # Without any of its photographs, the source is absent: unmounted, or deleted to save space.
    if any(entry.key in files for entry in made if entry.role == TRANSFORMED):
        yield from ((key, "gone") for key in sorted({s.key for s in sources} - files.keys()))
        yield from ((key, "new") for key in files if known is not None and key not in known)
    there = ((source, files[source.key]) for source in sources if source.key in files)
    touched = [(s, file) for s, file in there if (s.size, s.mtime) != (file.size, file.mtime)]
    now = zip(touched, digests(file for _, file in touched), strict=True)
    yield from sorted({(s.key, "changed") for (s, _), sha256 in now if sha256 != s.sha256})


def _is_prose(key: str) -> bool:
    _, stem, suffix = split_key(key)
    return suffix in _PROSE or stem.upper() in ("README", "LICENSE")
