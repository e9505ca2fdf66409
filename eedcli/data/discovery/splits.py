"""The split of each photograph: as the user says, else as the dataset declares, else by folders."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eedcli.data.discovery.claims import Claim, Claims
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import NO_SPLIT, split_named, split_within, words
from eedcli.data.discovery.patterns import literal, match
from eedcli.data.discovery.ultralytics import data_files
from eedcli.data.tree import File
from eedcli.errors import some

_NO_SPLITS = "# or splits: {all: '**'}"


@dataclass(frozen=True)
class Splits:
    of: dict[str, str]
    """By the photograph's key."""
    absent: dict[str, str] = field(default_factory=dict)
    """Splits that the dataset declares and does not have, each with the declaring file."""
    sources: Sequence[File] = ()


def split_folders(folders: set[str], *, may_be_class: bool) -> dict[str, tuple[str, list[str]]]:
    """For each folder its split, and the other names on its path."""
    paths = {folder: folder.split("/") if folder else [] for folder in folders}
    siblings: dict[tuple[str, ...], set[str]] = defaultdict(set)
    mentioned = defaultdict(set)
    for names in paths.values():
        for depth, name in enumerate(names):
            siblings[tuple(names[:depth])].update([name] * (not split_named(name)))
            split, rest = split_within(name)
            mentioned[depth, rest].add(split)

    def split_at(names: list[str], depth: int) -> str | None:
        split, rest = split_within(names[depth])
        if split and len(mentioned[depth, rest] - {None}) > 1:  # cars_train beside cars_test
            return split_named(names[depth]) or split
        is_below = depth == len(names) - 1 or any(map(split_named, names[:depth]))
        # Among classes, `train` is the vehicle.
        is_class = may_be_class and is_below and siblings[tuple(names[:depth])]
        return None if is_class and len(words(names[depth])) == 1 else split_named(names[depth])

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
    declared: Sequence[Claim],
    label_of: Callable[[File], object],
) -> Splits:
    """`task` names VOC's folder of lists. `declared` are splits that the labels themselves give.
    Photographs with the same label, such as a pair over time, are one entry of a list."""
    said = dataset.description
    folders = {photo.folder for photo in photos}
    by_folder = split_folders(folders, may_be_class=task == "classes")
    splits = {photo.key: by_folder[photo.folder][0] for photo in photos}
    if any("{split}" in pattern for pattern in said.photographs) and not said.splits:
        for key in splits:
            name = (match(said.photographs, key) or {}).get("split", NO_SPLIT)
            splits[key] = split_named(name) or split_within(name)[0] or name
        return Splits(splits)
    reader = Claims(dataset, splits, label_of)
    named = set(splits.values())
    if said.splits:
        claims, splits = list(reader.said(said.splits)), dict.fromkeys(splits, NO_SPLIT)
    else:
        claims = [claim for own in data_files(dataset) for claim in reader.of_data_file(own)]
        claims = claims or list(reader.of_lists(task)) or list(declared)
        claims = claims or list(reader.of_tables(named == {NO_SPLIT}))
    splits |= _agreed(claims, dataset)
    absent = {}
    for claim in (claim for claim in claims if not claim.keys):
        if any(other.split == claim.split and other.keys for other in claims) and not claim.fault:
            continue
        if said.splits or not _is_harmless(claim, named, NO_SPLIT in splits.values()):
            doubt = claim.fault or f"{claim.source} gives {claim.split} none of the photographs"
            raise dataset.undecided(doubt, _NO_SPLITS, splits=_cure(claims))
        if claim.split not in splits.values():
            absent[claim.split] = claim.source
    return Splits(splits, absent, [claim.file for claim in claims if claim.file])


def _is_harmless(claim: Claim, named: set[str], has_unsplit: bool) -> bool:
    """An unusable list must not let validation images be trained on."""
    lists_validation = claim.split == "val" and claim.file and claim.file.size
    return claim.split in named or not (has_unsplit or claim.fault or lists_validation)


def _cure(claims: Sequence[Claim]) -> dict[str, str]:
    usable = {claim.split: literal(claim.file.key) for claim in claims if claim.file and claim.keys}
    example = {"train": "a folder, a list or a pattern", "val": "the same"}
    return usable if len(usable) > 1 else example


def _agreed(claims: Sequence[Claim], dataset: Dataset) -> dict[str, str]:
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
            raise dataset.undecided(doubt, _NO_SPLITS, splits=_cure(claims))
        found |= dict.fromkeys(keys, split)
    return found
