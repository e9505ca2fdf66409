"""The split of each photograph: as the user says, else as the dataset declares, else by folders."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from eedcli.data.discovery import listings
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.description import line, undecided
from eedcli.data.discovery.names import NO_SPLIT, split_named, split_within
from eedcli.data.discovery.patterns import literal, match, matching
from eedcli.data.discovery.ultralytics import DataFile, data_files
from eedcli.data.tree import File, lineage, split_key
from eedcli.errors import BadFile, UsageError, some

_SPLIT_HEADING = "split|set|subset|partition|data ?_?set"


@dataclass(frozen=True)
class Splits:
    of: dict[str, str]
    """By the photograph's key."""
    absent: dict[str, str] = field(default_factory=dict)
    """Splits that the dataset declares and does not have, each with the declaring file."""
    sources: Sequence[File] = ()


@dataclass(frozen=True)
class Claim:
    """What one list, or one entry of a `data.yaml`, says."""

    split: str
    source: str
    keys: set[str]
    file: File | None = None
    """The list."""
    fault: str | None = None


def split_folders(folders: set[str], *, may_be_class: bool) -> dict[str, tuple[str, list[str]]]:
    """For each folder its split, and the other names on its path."""
    paths = {folder: folder.split("/") if folder else [] for folder in folders}
    siblings: dict[tuple[str, ...], set[str]] = defaultdict(set)
    mentioned = defaultdict(set)
    for names in paths.values():
        siblings[tuple(names[:-1])].update(name for name in names[-1:] if not split_named(name))
        for depth, name in enumerate(names):
            split, rest = split_within(name)
            mentioned[depth, rest].add(split)

    def split_at(names: list[str], depth: int) -> str | None:
        split, rest = split_within(names[depth])
        if split and len(mentioned[depth, rest] - {None}) > 1:  # cars_train beside cars_test
            return split_named(names[depth]) or split
        # Among classes, `train` is the vehicle.
        is_class = may_be_class and depth == len(names) - 1 and siblings[tuple(names[:-1])]
        return None if is_class else split_named(names[depth])

    found = {}
    for folder, names in paths.items():
        splits = [split_at(names, depth) for depth in range(len(names))]
        first = next(filter(None, splits), NO_SPLIT)
        # A wrapper repeats the split, as in training_set/training_set.
        found[folder] = first, [n for n, split in zip(names, splits, strict=True) if split != first]
    return found


def find_splits(
    dataset: Dataset,
    photos: Sequence[File],
    task: str,
    declared: Mapping[str, str],
    label_of: Callable[[File], object],
) -> Splits:
    """`task` names VOC's folder of lists. `declared` are splits that the labels themselves give.
    Photographs with the same label, such as a pair over time, are one entry of a list."""
    root, said = dataset.tree.root, dataset.description
    folders = {split_key(photo.key)[0] for photo in photos}
    by_folder = split_folders(folders, may_be_class=task == "classes")
    splits = {photo.key: by_folder[split_key(photo.key)[0]][0] for photo in photos}
    if any("{split}" in pattern for pattern in said.photographs) and not said.splits:
        for key in splits:
            name = (match(said.photographs, key) or {}).get("split", NO_SPLIT)
            splits[key] = split_named(name) or split_within(name)[0] or name
        return Splits(splits)
    reader = _Claims(dataset, splits, label_of)
    named = set(splits.values())
    if said.splits:
        claims, splits = list(reader.said(said.splits)), dict.fromkeys(splits, NO_SPLIT)
    else:
        splits |= {key: split for key, split in declared.items() if key in splits}
        claims = [claim for own in data_files(dataset) for claim in reader.of_data_file(own)]
        claims = claims or list(reader.of_lists(task))
    splits |= _agreed(claims, root)
    absent = {}
    for claim in (claim for claim in claims if not claim.keys):
        if any(other.split == claim.split and other.keys for other in claims) and not claim.fault:
            continue
        if said.splits or not _is_harmless(claim, named, NO_SPLIT in splits.values()):
            doubt = claim.fault or f"{claim.source} gives {claim.split} none of the photographs"
            raise undecided(root, doubt, _cure(claims))
        if claim.split not in splits.values():
            absent[claim.split] = claim.source
    return Splits(splits, absent, [claim.file for claim in claims if claim.file])


def _is_harmless(claim: Claim, named: set[str], has_unsplit: bool) -> bool:
    """An unusable list must not let validation images be trained on."""
    if claim.split in named:
        return True
    return not has_unsplit and not claim.fault and (claim.split != "val" or claim.file is None)


def _cure(claims: Sequence[Claim]) -> str:
    usable = {claim.split: literal(claim.file.key) for claim in claims if claim.file and claim.keys}
    return line("splits", usable if len(usable) > 1 else {"train": "FOLDER or LIST", "val": "..."})


def _agreed(claims: Sequence[Claim], root: str) -> dict[str, str]:
    """A set with nothing held out gives the same photographs for several splits."""
    members: dict[str, set[str]] = defaultdict(set)
    for claim in claims:
        members[claim.split] |= claim.keys
    if members["test"] in (members["val"], members["train"]):
        members["test"] = set()
    if members["val"] == members["train"]:
        members["val"] = set()
    found: dict[str, str] = {}
    for split, keys in members.items():
        if twice := sorted(keys & found.keys()):
            lists = [claim.source for claim in claims if twice[0] in claim.keys]
            doubt = f"{some(lists)} put {some(twice, 3)} into different splits"
            raise undecided(root, doubt, _cure(claims))
        found |= dict.fromkeys(keys, split)
    return found


class _Claims:
    def __init__(
        self, dataset: Dataset, splits: Mapping[str, str], label_of: Callable[[File], object]
    ) -> None:
        self.dataset, self.keys, self.label_of = dataset, splits.keys(), label_of
        self.lists = {file.key: file for file in dataset.with_suffix(*listings.SUFFIXES)}

    def _of_list(self, file: File, split: str) -> Claim:
        keys: set[str] = set()
        try:
            for find in (self.dataset.find, self.dataset.find.without_ending):
                if (listing := listings.read_listing(file, find)).column is not None:
                    break
        except BadFile as error:
            return Claim(split, file.key, set(), file, str(error))
        for photos, _ in listing.entries(find, split):
            photos = [photo for photo in photos if photo.key in self.keys] or photos[:1]
            if len({self.label_of(photo) or photo.key for photo in photos}) > 1:
                fault = f"a name in {file.key} fits {some([photo.key for photo in photos], 3)}"
                return Claim(split, file.key, set(), file, fault)
            keys.update(photo.key for photo in photos)
        return Claim(split, file.key, keys, file)

    def said(self, splits: Mapping[str, Sequence[str]]) -> Iterator[Claim]:
        for name, patterns in splits.items():
            split = split_named(name) or name
            if keys := {key for key in self.keys if match(patterns, key) is not None}:
                yield Claim(split, some(patterns), keys)
            elif lists := list(matching(patterns, self.lists.values())):
                yield from (self._of_list(file, split) for file in lists)
            else:
                raise UsageError(
                    f"The description's split {name}, {some(patterns)}, matches nothing."
                )

    def of_lists(self, task: str) -> Iterator[Claim]:
        named = [(file, *split_key(file.key)[:2]) for file in self.lists.values()]
        named = [own for own in named if split_within(own[2])[0] or own[2] == "trainval"]
        named = [own for own in named if not self.dataset.find(own[2], own[0].key)]
        # VOC has a folder of lists for each task.
        per_task = {f.rpartition("/")[2] for _, f, _ in named if "/ImageSets/" in f"/{f}"}
        wanted = ("Segmentation", "Main") if task == "masks" else ("Main", "Segmentation")
        if own := next((name for name in wanted if name in per_task), None):
            named = [entry for entry in named if entry[1].endswith(f"ImageSets/{own}")]
        plain = [(file, split) for file, _, stem in named if (split := split_named(stem))]
        if not any(split in ("train", "val") for _, split in plain):
            plain += [(file, "train") for file, _, stem in named if stem == "trainval"]
        if plain:
            yield from (self._of_list(file, split) for file, split in plain if file.size)
            return
        # Such as cub_train.txt beside cub_test.txt. Logs are named so too, and list nothing.
        families = defaultdict(set)
        for _, _, stem in named:
            families[split_within(stem)[1]].add(split_within(stem)[0])
        for file, _, stem in named:
            split, rest = split_within(stem)
            if split and len(families[rest]) > 1 and (claim := self._of_list(file, split)).keys:
                yield claim

    def of_data_file(self, declared: DataFile) -> Iterator[Claim]:
        below: Callable[[], dict[str, set[str]]] = cache(self._photographs_below)
        start = split_key(declared.file.key)[0]
        for split, paths in declared.splits.items():
            for path in paths:
                # It was written on another machine, or for a loader that starts somewhere else.
                names = [name for name in path.replace("\\", "/").split("/") if name.strip(".")]
                tails = ["/".join(names[index:]) for index in range(len(names))] or [""]
                places = [posixpath.join(f, t).strip("/") for t in tails for f in lineage(start)]
                places += [key for key in (*self.lists, *below()) if key.endswith(f"/{tails[0]}")]
                key = next((key for key in places if key in self.lists or key in below()), None)
                if key in self.lists:
                    yield self._of_list(self.lists[key], split)
                else:
                    keys = set() if key is None else below()[key]
                    yield Claim(split, f"{declared.file.key} ({split}: {path})", keys)

    def _photographs_below(self) -> dict[str, set[str]]:
        below = defaultdict(set)
        for photo in self.dataset.samples:
            for folder in lineage(split_key(photo.key)[0]):
                below[folder].add(photo.key)
        return dict(below)


def split_column(listing: listings.Listing, heading: str | None) -> int | None:
    """Of a table that has all splits in it."""
    if heading is not None:
        return listing.header.index(heading) if heading in listing.header else None
    for column in listing.index(_SPLIT_HEADING):
        if all(column < len(row) and split_named(row[column]) for row in listing.rows):
            return column
    return None
