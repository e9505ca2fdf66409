"""Everything that a run will do, worked out without writing anything."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.indexes import is_index
from eedcli.data.tree import File
from eedcli.files import fingerprint
from eedcli.pipeline import preflight
from eedcli.pipeline.duplicate import Duplicate, check
from eedcli.pipeline.journal import BASIS, CARRIED, INDEX, LEADS_TO, TRANSFORMED, Entry, Journal
from eedcli.pipeline.listing import listed_keys
from eedcli.pipeline.manifest import Manifest, enclosing_duplicate
from eedcli.pipeline.opening import open_data, origins_in
from eedcli.pipeline.operation import Operation
from eedcli.pipeline.options import Options


class Item(NamedTuple):
    role: str
    files: tuple[File, ...]
    """The file itself, then its companions."""
    variants: tuple[str, ...] = ()
    """Those that still need it."""
    basis: str | None = None
    """A fingerprint of the user's description, where that decides its outputs."""

    @property
    def key(self) -> str:
        return self.files[0].key


@dataclass(frozen=True)
class Plan:
    operation: Operation
    options: Options
    dataset: Dataset
    destination: Path
    manifests: dict[Path, Manifest]
    duplicates: dict[str, Duplicate]
    items: list[Item]
    """Those of all shards."""
    share: list[Item]
    """Those of this shard, finished or not."""
    moved: dict[str, list[str]]
    left_out: dict[str, str]
    failures: dict[str, str]
    """What is wrong before work starts, by key."""
    origins: dict[str, str]
    """If the source is a duplicate, the hash of each photograph's original by its own."""


def make_plan(operation: Operation, source: Path, destination: Path, options: Options) -> Plan:
    root = os.path.realpath(source)
    preflight.check_apart(root, destination)
    opened = open_data(source, options.selection, options.white_level)
    dataset = opened.dataset.refuse_doubt()
    dataset.refuse_archives()
    options = replace(options, selection=dataset.selection, white_level=opened.white_level)
    preflight.check_links_apart(dataset.tree, destination)
    division = operation.divide(dataset, options)
    by_name = _manifests(operation, division.settings, dataset, options)
    manifests = {destination / name: manifest for name, manifest in by_name.items()}
    for folder, manifest in manifests.items():
        preflight.check_apart(root, folder)
        check(folder, manifest, sharded=options.shard.count > 1)

    samples, carried = division.samples, division.carried
    left_out = dataset.tree.left_out | division.left_out
    if options.only is not None:
        listed = listed_keys(options.only, dataset)
        for key in (s.photo.key for s in samples if s.photo.key not in listed):
            left_out |= dict.fromkeys((key, *division.moved.get(key, ())), "not in the list")
        samples = [sample for sample in samples if sample.photo.key in listed]
    if options.white_level is None:
        preflight.check_white_level(dataset.photos)
    if options.format == "png":
        preflight.check_renaming(dataset.photos, carried)

    duplicates = {name: Duplicate(destination / name) for name in operation.variants()}
    to_carry = [Item(CARRIED, (file,)) for file in carried]
    described = operation.needs_dataset and options.selection.description
    basis = fingerprint([json.dumps(described, sort_keys=True)])[:16] if described else None
    to_transform = [Item(TRANSFORMED, (s.photo, *s.companions), (), basis) for s in samples]
    # Sharded before finished work is dropped, or late starters would split a different list.
    mine = [*options.shard.take(to_carry), *options.shard.take(to_transform)]
    share = [item._replace(variants=_needing(item, duplicates, options.link)) for item in mine]
    # Whatever an earlier run made of a doubtful file, it fails now.
    share = [
        t._replace(variants=tuple(duplicates)) if t.key in dataset.strays else t for t in share
    ]
    failures = dataset.tree.unreadable | _orphans(dataset, duplicates)
    if options.shard.index:  # Each file is accounted for once, by the first shard.
        left_out, failures = {}, {}
    return Plan(
        *(operation, options, dataset, destination, manifests, duplicates),
        items=to_carry + to_transform,
        share=share,
        moved=division.moved,
        left_out=left_out,
        failures=failures,
        origins=origins_in(Journal(opened.duplicate)) if opened.duplicate else {},
    )


def _needing(item: Item, duplicates: dict[str, Duplicate], link: str) -> tuple[str, ...]:
    return tuple(
        name
        for name, duplicate in duplicates.items()
        if not ((entry := reusable(item, duplicate, link)) and entry.is_from(item.files))
    )


def reusable(item: Item, duplicate: Duplicate, link: str) -> Entry | None:
    """The entry of a file that needs no new work, unless its sources have changed."""
    entry = duplicate.intact(item.key, item.role)
    if entry is None or item.role != CARRIED:
        return entry if entry and (entry.notes or {}).get(BASIS) == item.basis else None
    if link == "copy" and duplicate.is_linked(item.files[0]):
        return None
    # An index without the note was carried over before its paths were looked at.
    leads_to = (entry.notes or {}).get(LEADS_TO, "") if is_index(item.key) else None
    return entry if leads_to in (None, duplicate.real) else None


def _orphans(dataset: Dataset, duplicates: dict[str, Duplicate]) -> dict[str, str]:
    """They may be the last trace of their sources, so they are reported and never deleted."""
    present = {file.key for file in dataset.photos + dataset.others}
    return {
        key: f"no longer in SRC; restore it, or delete {duplicate.root / output.key}"
        for duplicate in duplicates.values()
        for key in sorted(duplicate.journal.entries.keys() - present)
        for output in duplicate.journal.entries[key].outputs
        if duplicate.journal.entries[key].role != INDEX
        and os.path.lexists(duplicate.root / output.key)
    }


def _manifests(
    operation: Operation, more: dict[str, Any], dataset: Dataset, options: Options
) -> dict[str, Manifest]:
    """By their folder in DST."""
    lineage = _lineage(dataset.tree.root)
    source_fingerprint = _fingerprint(dataset.photos, dataset.others)
    command = {"command": operation.settings.command, "revision": operation.revision}
    shared = {"format": options.format, "white_level": options.white_level}
    seed = {"seed": options.seed} if operation.seeded else {}

    def manifest(settings: dict[str, Any], variants: Sequence[str] = ()) -> Manifest:
        return Manifest(
            settings=command | settings | more | shared | seed,
            source=dataset.tree.root,
            source_fingerprint=source_fingerprint,
            selection=options.selection,
            variants=list(variants),
            lineage=lineage,
        )

    variants = operation.variants()
    manifests = {name: manifest(settings) for name, settings in variants.items()}
    if "" in variants:
        return manifests
    first = next(iter(variants.values()))
    common = {key: value for key, value in first.items() if key != operation.varies}
    return {"": manifest(common, list(variants))} | manifests


def _lineage(source: str) -> list[dict[str, Any]]:
    """A folder within a duplicate descends from the same folder of that one's sources."""
    folder, parent = enclosing_duplicate(Path(source))
    if parent is None:
        return []
    below = source.removeprefix(str(folder))
    ancestors = [*parent.lineage, parent.model_dump(exclude={"lineage"})]
    return [own | {"source": own["source"] + below} for own in ancestors]


def _fingerprint(photos: list[File], others: list[File]) -> str:
    listing = sorted(f"{file.key}\0{file.size}" for file in photos + others)
    with suppress(OSError):  # Uncompressed sets can agree in every name and size.
        listing.append(photos[0].digest())
    return fingerprint(listing)
