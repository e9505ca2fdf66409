"""Which photograph a label file is named after."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import islice

from eedcli.data.discovery import names
from eedcli.data.discovery.names import SPLITS, identity, split_named, split_within
from eedcli.data.images.encode import IMAGE_SUFFIXES
from eedcli.data.tree import File, collect, split_key

_FEW = 8
_MARKS = re.compile(r"[-_. ]+")
_DIGITS = re.compile(r"\d+")

Index = dict[Hashable, list[File]]


@lru_cache(maxsize=65_536)
def place(folder: str) -> frozenset[str]:
    """The parts of a folder's path that tell samples apart: its split, a class, a city."""
    return frozenset(part for name in folder.split("/") for part in split_within(name) if part)


def _place_of(file: File) -> frozenset[str]:
    return place(file.key.rpartition("/")[0])


def _shortened(stem: str) -> list[str]:
    """Without a few words at its end or at its start, the longest first."""
    spans, marks = names.word_spans(stem), [match.span() for match in _MARKS.finditer(stem)]
    ends = [end for _, end in spans[-5:-1]] + [start for start, _ in marks[-3:]]
    starts = [start for start, _ in spans[1:3]] + [end for _, end in marks[:2]]
    forms = {form.casefold() for form in (*(stem[:e] for e in ends), *(stem[s:] for s in starts))}
    kept = (form for form in forms if form and not names.is_filler(form))
    # What tells samples apart is a number, if there is one.
    return sorted(kept, key=lambda form: (not _DIGITS.search(form), -len(form), form))


def _numbers(stem: str) -> tuple[str, ...]:
    return tuple(number.lstrip("0") for number in _DIGITS.findall(stem))


_INDEXES: dict[str, Callable[[str], Iterable[Hashable]]] = {
    "stem": lambda stem: [stem.casefold()],
    "identity": lambda stem: [identity(stem)],
    "shortened": _shortened,
    "numbers": lambda stem: [_numbers(stem)],
}
"""The keys under which each index has a photograph with this stem."""
_FAINT = ("shortened", "numbers")


class Pairing:
    def __init__(self, photos: Sequence[File]) -> None:
        self.photos = photos
        self._by, self._by_part = cache(self._index), cache(self._index_by_part)

    def _index(self, index: str) -> Index:
        return collect((key, photo) for photo in self.photos for key in _INDEXES[index](photo.stem))

    def _index_by_part(self, index: str, key: Hashable) -> Index:
        return collect((part, photo) for photo in self._by(index)[key] for part in _place_of(photo))

    @cached_property
    def _by_place(self) -> dict[frozenset[str], list[File]]:
        return collect((_place_of(photo), photo) for photo in self.photos)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset().union(*self._by_place)

    def _keys(self, stem: str, loosely: bool) -> Iterator[tuple[str, Hashable]]:
        """The indexes to ask, from the closest likeness of names to the faintest."""
        yield "stem", stem.casefold()
        shortened = _shortened(stem) if loosely else []
        if shortened and identity(shortened[0]) == identity(stem):
            yield "stem", shortened[0]
        yield "identity", identity(stem)
        if loosely:
            yield from (("stem", form) for form in shortened)
            yield from (("shortened", form) for form in (stem.casefold(), *shortened))
            if numbers := _numbers(stem):
                yield "numbers", numbers

    def photos_of(self, label: File, *, loosely: bool = True) -> list[File]:
        """Those that fit equally well. Each lies wherever the label's own folders say it does."""
        wanted = _place_of(label) & self._known
        split = _place_of(label).intersection(SPLITS)
        for index, key in self._keys(label.stem, loosely):
            found = self._by(index).get(key, [])
            if len(found) > _FEW and wanted:
                found = min((self._by_part(index, key).get(part, []) for part in wanted), key=len)
            found = [photo for photo in found if _fits(_place_of(photo), wanted, split)]
            # A faint likeness to several in one folder is only the dataset's way of naming.
            distinct = len({photo.folder for photo in found}) == len(found) <= _FEW
            is_telling = distinct or index not in _FAINT
            if found and is_telling and not _renumbered(label, found[0], key):
                least = min(len(_place_of(photo)) for photo in found)
                return [photo for photo in found if len(_place_of(photo)) == least]
        # A folder for each sample needs no likeness of names.
        alone = self._by_place.get(wanted, []) if loosely and wanted - split else []
        return alone if len(alone) == 1 else []

    def near(self, image: File, *, loosely: bool) -> Iterator[tuple[bool, list[File]]]:
        """Others that are named like it in any folder, and whether only faintly. The closest come
        first. This is for when no role is known yet."""
        own = _place_of(image)
        for index, key in self._keys(image.stem, True):
            found = self._by(index).get(key, [])
            faint = index in _FAINT
            if len(found) > _FEW and own and not faint:
                closest = min((self._by_part(index, key).get(part, []) for part in own), key=len)
                found = list(dict.fromkeys(closest[: _FEW**2] + found[: _FEW**2]))
            others = list(islice((other for other in found if other is not image), 2 * _FEW**2))
            others = [other for other in others if not _renumbered(image, other, key)]
            # A faint likeness to many is the dataset's way of naming, and no pairing.
            crowded = faint and max(Counter(o.folder for o in others).values(), default=0) > 3
            if not (crowded or (faint and not loosely)):
                yield faint, sorted(others, key=lambda other: -len(_place_of(other) & own))
        if own - set(SPLITS) and len(beside := self._by_place[own]) == 2:
            yield False, [o for o in beside if o is not image and not _numbers(o.stem)]


def _renumbered(label: File, photo: File, key: Hashable) -> bool:
    """As `frame_12` is beside `frame_7`: the number was all that told them apart."""
    first, second = _numbers(label.stem), _numbers(photo.stem)
    unnumbered = isinstance(key, str) and not _DIGITS.search(key)
    return bool(unnumbered and first and second and first != second)


def _unpadded(name: str) -> str:
    return re.sub(r"\b0+(?=\d)", "", identity(name))


def _fits(found: frozenset[str], wanted: frozenset[str], split: frozenset[str]) -> bool:
    return wanted <= found and not (split and found.intersection(SPLITS) - split)


class Finder:
    """The photographs that a list, a table or an annotation may mean by a path or a name."""

    def __init__(self, photos: Sequence[File]) -> None:
        self._photos, self._by_end = photos, cache(self._index_by_end)
        folders = {photo.folder for photo in photos}
        self._parents = {folder.rpartition("/")[2] for folder in folders}
        self._depth = max((folder.count("/") + 1 for folder in folders), default=0)
        self._splits = frozenset(SPLITS) & frozenset().union(*map(place, folders))

    def _index_by_end(self, depth: int) -> dict[tuple[str, ...], list[File]]:
        """By the stem, after so many folders."""
        found = defaultdict(list)
        for photo in self._photos:
            folder, stem, _ = split_key(photo.key)
            found[*(folder.split("/")[-depth:] if depth else ()), stem].append(photo)
        return dict(found)

    @cached_property
    def _by_identity(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for stem in (photo.stem for photo in self._photos):
            found[_unpadded(stem)].add(stem)
        return {name: stems for name, stems in found.items() if name}

    def without_ending(self, name: str, source: str, split: str | None = None) -> list[File]:
        """For a list that leaves out what all names end in, such as `_leftImg8bit.png`."""
        *folders, last = name.replace("\\", "/").split("/")
        stems = sorted(self._by_identity.get(_unpadded(last), ()))
        return [p for stem in stems for p in self("/".join([*folders, stem]), source, split)]

    def __call__(
        self, name: str, source: str, split: str | None = None, *, strictly: bool = False
    ) -> list[File]:
        """`source` is the key of the file that names it, and `split` the split that it is for.
        `strictly`, a namesake in another split's folder is not meant if its own has one."""
        *folders, last = name.replace("\\", "/").strip().split("/")
        _, stem, suffix = split_key(last)
        stem = stem if suffix in IMAGE_SUFFIXES or suffix[1:].isalpha() else last
        is_placed = bool(folders) and folders[-1] in self._parents
        found: list[File] = []
        for depth in range(is_placed, min(len(folders) * is_placed, self._depth) + 1):
            index, end = self._by_end(depth), folders[len(folders) - depth :]
            deeper = index.get((*end, last)) or index.get((*end, stem), [])
            found = deeper or found
            if len(deeper) < 2:
                break
        around = place(source.rpartition("/")[0])
        # The path itself may name a split, as in test/cat/1.jpg.
        named = [s for folder in folders[-2:] if (s := split_named(folder)) in SPLITS]
        own: set[str | None] = set(named[-1:])
        if strictly and not is_placed:
            own = own or {split} & self._splits or set(around & self._splits)
        if len(found) > _FEW**2:  # A name that so many have says nothing.
            return found[: _FEW**2]
        if own:
            found = [p for p in found if _place_of(p) & own or not _place_of(p) & self._splits]
        if len(found) < 2:
            return found

        def fit(photo: File) -> tuple[int, ...]:
            there, beside = _place_of(photo), photo.folder == source.rpartition("/")[0]
            return split in there, len(there & around), beside, photo.key.endswith(last)

        best = max(map(fit, found))
        return [photo for photo in found if fit(photo) == best]
