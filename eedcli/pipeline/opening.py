"""Open a dataset. A duplicate needs no flags, since its records say what its files are."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eedcli.data.discovery.dataset import Dataset, discover, open_files
from eedcli.data.discovery.selection import Selection
from eedcli.data.images.encode import IMAGE_SUFFIXES
from eedcli.data.tree import File, Tree, split_key
from eedcli.errors import UsageError
from eedcli.pipeline.duplicate import Duplicate
from eedcli.pipeline.journal import INDEX, TRANSFORMED, Journal
from eedcli.pipeline.manifest import Manifest, enclosing_duplicate, read_manifest, read_plans
from eedcli.pipeline.preflight import png_key


@dataclass(frozen=True)
class Opened:
    dataset: Dataset
    """With any doubts still in it."""
    duplicate: Path | None = None
    """The duplicate that it is, or lies in."""
    manifest: Manifest | None = None
    white_level: int | None = None
    failed: dict[str, str] = field(default_factory=dict)
    """The photographs that the duplicate lacks, because they could not be made."""


def open_data(
    path: Path, selection: Selection, white_level: int | None = None, *, with_failed: bool = False
) -> Opened:
    """`with_failed` lists the photographs that failed as if they were there."""
    root = Path(os.path.realpath(path))
    if not root.is_dir():
        file = File.at(path)
        return Opened(Dataset(Tree(file.root), [file], []), white_level=white_level)
    tree, files = open_files(str(root))
    folder, manifest = enclosing_duplicate(root)
    if folder is None or manifest is None:
        return Opened(discover(tree, files, selection), white_level=white_level)
    white_level = white_level or manifest.settings.get("white_level")
    roles = read_plans(folder)[0]
    if (
        INDEX in roles.values()
    ):  # A tree of its own. The index and any description are the source's.
        indexes = [file for file in files if roles.get(file.key) == INDEX]
        dataset = discover(tree, [f for f in files if f not in indexes], Selection("imagefolder"))
        others = [*dataset.others, *indexes]
        return Opened(replace(dataset, others=others), folder, manifest, white_level)
    start = len(str(root)) - len(str(folder))
    prefix = f"{root.relative_to(folder).as_posix()}/" if start else ""
    renamed = png_key if manifest.settings.get("format") == "png" else str
    keys = (key for key, role in roles.items() if role == TRANSFORMED)
    known = {renamed(key[start:]) for key in keys if key.startswith(prefix)}
    failed = {}
    if with_failed:
        entries = Duplicate(folder).journal.entries.values()
        failed = {
            renamed(e.key[start:]): e.error for e in entries if e.error and e.key.startswith(prefix)
        }
        absent = failed.keys() & known - {file.key for file in files}
        files = sorted([*files, *(File(tree.root, key, 0, 0) for key in absent)], key=_walk_order)
    selection = _inherited(selection, manifest, is_whole=not start)
    dataset = discover(tree, files, selection, known or None)
    return Opened(dataset, folder, manifest, white_level, failed)


def _walk_order(file: File) -> list[bytes]:
    return os.fsencode(file.key).split(b"/")


def _inherited(given: Selection, manifest: Manifest, *, is_whole: bool) -> Selection:
    recorded = manifest.selection if is_whole else Selection()
    said = dict(given.description or recorded.description or {})

    def renamed(patterns: list[str]) -> list[str]:
        is_image = (split_key(own)[2] in IMAGE_SUFFIXES for own in patterns)
        return [png_key(own) if fits else own for own, fits in zip(patterns, is_image, strict=True)]

    if manifest.settings.get("format") == "png":
        said |= {key: renamed(said[key]) for key in said.keys() & {"photographs"}}
        said |= (
            {"splits": {k: renamed(v) for k, v in said["splits"].items()}}
            if "splits" in said
            else {}
        )
    return replace(given, layout=given.layout or recorded.layout, description=said or None)


def origins_in(journal: Journal) -> dict[str, str]:
    """The hash of the original photograph, by that of each output. Entries without a note on it
    are followed through the duplicates before, where those are at hand."""
    found, seen = journal.origins(), {journal.root}
    manifest = read_manifest(journal.root)
    for source in [manifest.source, *reversed(manifest.ancestors)] if manifest else ():
        with suppress(UsageError):
            if (parent := enclosing_duplicate(Path(source))[0]) and parent not in seen:
                seen.add(parent)
                earlier = Journal(parent).origins()
                found = {own: earlier.get(origin, origin) for own, origin in found.items()}
    return found
