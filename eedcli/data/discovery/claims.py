"""What the lists, tables and `data.yaml` of a dataset say about its splits."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from eedcli.data.discovery import listings
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import split_named, split_within, words
from eedcli.data.discovery.patterns import match, matching
from eedcli.data.discovery.ultralytics import DataFile
from eedcli.data.text import read_lines, read_yaml, reading
from eedcli.data.tree import File, collect, lineage, split_key
from eedcli.errors import BadFile, UsageError, some

_SPLIT_HEADING = "split|set|subset|partition|data ?_?set"
_DATA = (*listings.SUFFIXES, ".json", ".yaml", ".yml", ".mat", ".pkl", ".npy", ".npz", ".xlsx")


@dataclass(frozen=True)
class Claim:
    """What one list, or one entry of a `data.yaml`, says."""

    split: str
    source: str
    keys: set[str]
    file: File | None = None
    """The list."""
    fault: str | None = None


class Claims:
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
        named = [f for f in self.lists.values() if split_within(f.stem)[0] or f.stem == "trainval"]
        named = [file for file in named if not self.dataset.find(file.stem, file.key)]
        # VOC has a folder of lists for each task.
        per_task = {f.folder.rpartition("/")[2] for f in named if "/ImageSets/" in f"/{f.folder}"}
        wanted = ("Segmentation", "Main") if task == "masks" else ("Main", "Segmentation")
        if own := next((name for name in wanted if name in per_task), None):
            named = [file for file in named if file.folder.endswith(f"ImageSets/{own}")]
        plain = [(file, split) for file in named if (split := split_named(file.stem))]
        if not any(split in ("train", "val") for _, split in plain):
            plain += [(file, "train") for file in named if file.stem == "trainval"]
        if plain:
            yield from (self._of_list(file, split) for file, split in plain)
            return
        # Such as cub_train.txt beside cub_test.txt. Logs are named so too, and list nothing.
        parts = ((file, *split_within(file.stem)) for file in named)
        families = collect((rest, (file, split)) for file, split, rest in parts if split)
        for family in (own for own in families.values() if len({s for _, s in own}) > 1):
            claims = [self._of_list(file, split) for file, split in family]
            yield from claims if any(claim.keys for claim in claims) else ()

    def of_tables(self, needed: bool) -> Iterator[Claim]:
        """One file for all splits. If nothing else gives any, it is `needed` and must be usable."""
        for file in (file for files in self.dataset.by_suffix.values() for file in files):
            _, stem, suffix = split_key(file.key)
            is_named = suffix in _DATA and bool({"split", "splits"} & set(words(stem)))
            if not is_named and suffix not in (".csv", ".tsv"):
                continue
            members: dict[str, set[str]] = defaultdict(set)
            with suppress(BadFile), reading(file, "a table of splits"):
                for name, split in self._rows(file, is_named):
                    find = self.dataset.find
                    photos = find(name, file.key, split) or find.without_ending(name, file.key)
                    if len({self.label_of(photo) or photo.key for photo in photos}) == 1:
                        members[split].update(photo.key for photo in photos)
            yield from (Claim(split, file.key, keys, file) for split, keys in members.items())
            if is_named and needed and not members:
                fault = f"eed cannot read the splits in {file.key}"
                yield Claim("val", file.key, set(), file, fault)

    def _may_have_splits(self, file: File) -> bool:
        with file.open() as stream:
            start = stream.read(4096).decode(errors="replace").lower()
        return "split" in self.dataset.description.columns or bool(re.search(_SPLIT_HEADING, start))

    def _rows(self, file: File, is_named: bool) -> Iterator[tuple[str, str]]:
        folder, _, suffix = split_key(file.key)
        if suffix in (".json", ".yaml", ".yml"):
            lists = json.loads(file.read()) if suffix == ".json" else read_yaml(file)
            for heading, names in lists.items():
                if split := split_named(heading):
                    yield from ((name, split) for name in names if isinstance(name, str))
        elif numbered := is_named and self.lists.get(posixpath.join(folder, "images.txt")):
            # CUB-200 and its followers number their photographs, and mark training with 1.
            names = dict(line.split(maxsplit=1) for line in read_lines(numbered))
            for number, flag in map(str.split, read_lines(file)):
                if number in names:
                    yield names[number], {"1": "train", "0": "test"}[flag]
        elif suffix in listings.SUFFIXES and (is_named or self._may_have_splits(file)):
            said = self.dataset.description.columns
            listing = listings.read_listing(file, self.dataset.find, said.get("file"))
            column = split_column(listing, said.get("split"))
            if column is not None and listing.column is not None:
                for row in (row for row in listing.rows if any(row[column:][:1])):
                    yield row[listing.column], split_named(row[column]) or row[column]

    def of_data_file(self, declared: DataFile) -> Iterator[Claim]:
        below: Callable[[], dict[str, set[str]]] = cache(self._photographs_below)
        start = declared.file.folder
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
            for folder in lineage(photo.folder):
                below[folder].add(photo.key)
        return dict(below)


def split_column(listing: listings.Listing, heading: str | None) -> int | None:
    """Of a table that has all splits in it."""
    if heading is not None:
        return listing.named(heading)
    for column in listing.index(_SPLIT_HEADING) if listing.header else (1,):
        cells = [cell for row in listing.rows for cell in row[column:][:1]]
        if sum(map(bool, map(split_named, cells))) * 2 > len(listing.rows):
            return column
    return None
