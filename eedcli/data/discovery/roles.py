"""Photographs or labels, by content, pairing and names.

Transforming a label destroys it, and carrying a photograph over leaves the duplicate mixed. So one
sign alone decides nothing: it makes a doubt, which the user settles.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from os.path import commonpath
from typing import NamedTuple

from eedcli.data.discovery import names
from eedcli.data.discovery.groups import Group, Role
from eedcli.data.discovery.names import CLASS_LIKE, LABEL_WORD, MAP_WORD, SPLITS, words
from eedcli.data.discovery.pairing import Pairing, place
from eedcli.data.images.decode import read_header
from eedcli.data.images.looks import Content, Look, is_plainly_a_picture, look_at, look_of
from eedcli.data.images.picture import Picture
from eedcli.data.tree import File, collect
from eedcli.errors import BadFile

_MOST_SAMPLES = 7
_SAMPLED_BYTES, _SAMPLED_FILES = 6_000_000, 1000  # of all groups together
_CLEAN_RUN = 24
_PARTNERS_SEEN = 6
_NEIGHBOURS_SEEN = 200


class Verdict(NamedTuple):
    role: Role
    reason: str
    sure: bool = False
    """Even for a stray among photographs."""


_PHOTOGRAPH = Verdict(Role.PHOTOGRAPHS, "content")


class Judge:
    def __init__(self, groups: Sequence[Group]) -> None:
        """`groups` has all the images of a tree. Those with a role keep it."""
        self._groups = groups
        self._looks: dict[str, Look | None] = {}
        self._sizes_in = cache(self._sizes_of_photographs_in)
        self._cleared: set[str] = set()
        self._open = [g for g in groups if g.role is None]
        folders = [g.folder for g in groups]
        self._shared_words = len(words(commonpath(folders))) if folders else 0

    def decide(self) -> list[Group]:
        if sum(len(g.files) for g in self._groups) == 1 and self._open:
            self._cleared.add(self._open[0].files[0].key)
            return [self._open[0].decided(Role.PHOTOGRAPHS, "the only image")]
        return [part for g in self._groups for part in ([g] if g.role else self._decide(g))]

    def check(self, file: File, picture: Picture) -> None:
        """A few files have spoken for each group. Every other is checked as it passes."""
        if not self._open or file.key in self._cleared or is_plainly_a_picture(picture.colour):
            return
        look = look_of(picture.colour, lossy=picture.format == "JPEG")
        if look.content is Content.PICTURE or (g := self._group_of[file.key]).role:
            return
        self._looks[file.key] = look
        if (verdict := self._verdict(file, g)).sure:
            raise BadFile(doubt_about(verdict.reason))

    def _look(self, file: File) -> Look | None:
        if file.key not in self._looks:
            self._looks[file.key] = look_at(file)
        return self._looks[file.key]

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing([file for g in self._groups for file in g.files])

    @cached_property
    def _group_of(self) -> dict[str, Group]:
        return {file.key: g for g in self._groups for file in g.files}

    @cached_property
    def _by_folder(self) -> dict[str, list[File]]:
        return collect((file.folder, file) for file in self._pairing.photos)

    def _samples(self, by_size: list[File]) -> list[File]:
        """The smallest file first, since labels compress far better than photographs."""
        share = len(self._open) or 1
        affordable = _SAMPLED_BYTES // share // (by_size[len(by_size) // 2].size + 1)
        count = max(1, min(_MOST_SAMPLES, len(by_size), affordable, _SAMPLED_FILES // share))
        return [by_size[(len(by_size) - 1) * i // max(1, count - 1)] for i in range(count)]

    @cached_property
    def _typical(self) -> Look | None:
        """A textured photograph of this set. There is none in a set of drawings or digits."""
        unnamed = (g for g in self._groups if g.role is not Role.LABELS and not self._named(g))
        for g in sorted(unnamed, key=lambda g: -len(g.files))[:_NEIGHBOURS_SEEN]:
            by_size = sorted(g.files, key=lambda file: file.size)
            for file in dict.fromkeys([by_size[len(by_size) * 3 // 4], by_size[-1]]):
                if (look := self._look(file)) and look.textured and min(look.size) > 1:
                    return look
        return None

    def _named(self, g: Group) -> list[str]:
        """The label words in their names, apart from those that every image's path has."""
        own = [] if g.named_photos else g.words[self._shared_words :]
        return list(filter(LABEL_WORD.fullmatch, own))

    def _is_only_named(self, g: Group) -> bool:
        """Whether a folder of theirs has a label word and nothing else."""
        folders = (words(name) for name in g.folder.split("/"))
        named = set(self._named(g))
        return any(all(map(names.is_filler, own)) and named & set(own) for own in folders)

    def _decide(self, g: Group) -> Iterator[Group]:
        by_size = sorted(g.files, key=lambda file: file.size)
        verdicts = {file: self._verdict(file, g) for file in self._samples(by_size)}
        if self._named(g) or any(v.role is not Role.PHOTOGRAPHS for v in verdicts.values()):
            spread = [by_size[(len(by_size) - 1) * i // 4] for i in range(5)]
            verdicts |= {file: self._verdict(file, g) for file in spread}
        # What cannot be read, and a blank that pairs with nothing, go with the others.
        telling = {f: v for f, v in verdicts.items() if v is not _PHOTOGRAPH or self._tells(f)}
        odd = [v for v in telling.values() if v.role is not Role.PHOTOGRAPHS]
        looks = filter(None, (self._look(f) for f, v in telling.items() if v not in odd))
        is_named = bool(self._named(g))
        has_photos = any(o.textured and not (is_named and (o.grey or o.busy < 0.7)) for o in looks)
        rest = (self._look(file) for file, verdict in telling.items() if verdict not in odd)
        half = len(odd) * 2 + all(look and look.grey and look.lossy for look in rest)
        if odd and half > len(telling) and not has_photos:
            paired = [verdict for verdict in odd if verdict.role is Role.LABELS]
            yield g.decided(*Counter(v[:2] for v in paired or odd).most_common(1)[0][0])
        elif not odd:
            self._cleared.update(file.key for file in verdicts)
            yield g.decided(*_PHOTOGRAPH[:2])
        else:
            yield from self._separate(g, by_size, verdicts)

    def _tells(self, file: File) -> bool:
        return (look := self._look(file)) is not None and look.content is not Content.BLANK

    def _separate(
        self, g: Group, by_size: list[File], verdicts: dict[File, Verdict]
    ) -> Iterator[Group]:
        """Labels and photographs that are named alike. Looks from the smallest file upwards."""
        clean, sorted_by_size = 0, by_size[0].size < by_size[-1].size
        for file in by_size:
            if clean < _CLEAN_RUN or not sorted_by_size:
                verdicts[file] = self._verdict(file, g)
                clean = 0 if verdicts[file].sure else clean + 1
        many = sum(v.role is Role.LABELS for v in verdicts.values()) > 0.4 * len(g.files)
        parts = defaultdict(list)
        for file in g.files:
            verdict = verdicts.get(file, _PHOTOGRAPH)
            counts = verdict.sure or (many and verdict.role is Role.LABELS)
            parts[(verdict if counts else _PHOTOGRAPH)[:2]].append(file)
        self._cleared.update(file.key for file in verdicts)
        return (g.part(files, *decision) for decision, files in parts.items())

    def _verdict(self, file: File, g: Group) -> Verdict:
        look, named = self._look(file), self._named(g)
        if look is None:
            is_map = named and file.suffix in (".exr", ".hdr", ".dcm")
            return Verdict(Role.LABELS, "name") if is_map else _PHOTOGRAPH
        if look.textured and not named and not (look.deep and look.grey):
            return _PHOTOGRAPH
        if look.content is Content.PICTURE and not (named or look.grey or look.busy < 0.06):
            return _PHOTOGRAPH
        is_mask = look.content is Content.MASK
        levels = [
            # Within one series of names, a faint likeness is only that of neighbours.
            (faint, [o for o in others if not faint or is_mask or self._group_of[o.key] is not g])
            for faint, others in self._pairing.near(file, loosely=bool(named) or not _is_tiny(look))
        ]
        close = [other for faint, others in levels for other in others[:_PARTNERS_SEEN]]
        # Even a dark or a posterised photograph is what its own mask is for.
        if not named and look.busy > 0.12 and self._is_masked(file, look, close):
            return _PHOTOGRAPH
        for faint, others in levels:
            if verdict := self._beside(file, look, g, others):
                return verdict
            known = (self._group_of[other.key].role is Role.LABELS for other in others)
            if not (faint or named) and any(known):
                return _PHOTOGRAPH
        return self._alone(file, look, g)

    def _is_masked(self, file: File, look: Look, others: list[File]) -> bool:
        own = place(file.folder).intersection(SPLITS)
        looks = (self._look(o) for o in others if place(o.folder) >= own)
        masks = [each for each in looks if each and each.size == look.size]
        calmer = any(m.content > Content.PICTURE and m.busy < look.busy / 2 for m in masks)
        return calmer and not (look.grey and any(m.textured for m in masks))

    def _beside(self, file: File, look: Look, g: Group, others: list[File]) -> Verdict | None:
        """By comparison with the images that are named like it."""
        named, folder = self._named(g), file.folder
        others = [o for o in others if self._group_of[o.key].role is not Role.LABELS]
        # A mask is named after one photograph, or a few. 0.png is in the folder of every class.
        rivals = {
            there
            for other in others
            if (there := other.folder) != folder
            and there.rpartition("/")[0] == folder.rpartition("/")[0]
            and not self._named(self._group_of[other.key])
        }
        for other in others[:_PARTNERS_SEEN]:
            theirs, partner = self._look(other), self._group_of[other.key]
            if theirs is None or not _same_shape(look, theirs):
                continue
            same_folder = other.folder == folder
            settled = same_folder or partner.named_photos
            among_classes = len(rivals) > 2 and not settled
            by_name = set(named) - set(self._named(partner))
            if look.content < Content.MASK and self._named(partner) and not named:
                continue
            if look.is_label_beside(theirs):
                in_series = same_folder and partner is g
                if in_series and look.content is Content.PICTURE and look.busy > 0.1:
                    continue
                if among_classes and not (by_name and theirs.textured):
                    return None
                # In one folder the names were chosen to pair. Across folders, numbers just recur.
                clear = look.content >= Content.MASK or theirs.busy > 2.5 * look.busy
                sure = clear and (same_folder or (look.content is Content.MASK and theirs.textured))
                return Verdict(Role.LABELS, "content and pairing", sure)
            may_be_label = self._named(partner) and not settled
            if not by_name or may_be_label or theirs.is_label_beside(look):
                continue
            class_like = all(map(CLASS_LIKE.fullmatch, by_name)) and not settled
            is_map = any(map(MAP_WORD.fullmatch, by_name))
            if look.content is Content.PICTURE:  # Two photographs, unless it lacks colour.
                # Beside other classes, `normal` or `shallow_depth` is one of them.
                is_kind = settled or (self._is_only_named(g) and not class_like)
                faded = look.grey and (not theirs.grey or look.busy < theirs.busy / 2)
                if is_kind and (is_map or faded or look.is_plainer_than(theirs)):
                    return Verdict(Role.LABELS, "name and pairing")
            elif not (class_like and rivals):
                return Verdict(Role.LABELS, "name and pairing")
            elif len(rivals) == 1:
                return Verdict(Role.DOUBT, "named like labels, but like the images they pair with")
        return None

    def _alone(self, file: File, look: Look, g: Group) -> Verdict:
        """For an image that pairs with no photograph."""
        named, typical, folder = self._named(g), self._typical, file.folder
        if typical is None:
            only_labels = named and not all(map(CLASS_LIKE.fullmatch, named))
            beside_photos = named and any(other.named_photos for other in self._groups)
            is_label = look.content > Content.PICTURE and (only_labels or beside_photos)
            return Verdict(Role.LABELS, "name and content") if is_label else _PHOTOGRAPH
        odd = look.is_label_beside(typical)
        if named:
            settled = set(named) & set(g.tags) or any(o.named_photos for o in self._groups)
            if odd and (settled or not all(map(CLASS_LIKE.fullmatch, named))):
                return Verdict(Role.LABELS, "name and content", look.content is Content.MASK)
            if settled and any(map(MAP_WORD.fullmatch, set(named) - set(g.tags))):
                return Verdict(Role.DOUBT, "named like labels, but like photographs to look at")
        if not odd or look.content is Content.BLANK:
            return _PHOTOGRAPH
        if names.is_hidden(folder):
            return Verdict(Role.LABELS, "content", True)
        doubt = Verdict(Role.DOUBT, "like labels to look at, but named after no photograph")
        if sizes := self._sizes_in(folder):
            # Clip art among photographs has a size of its own.
            sure = look.content is Content.MASK
            is_mask = sure or (look.content is Content.SOFT_MASK and look.dark and look.grey)
            fits = is_mask and look.busy < 0.1 and look.size in sizes and not _is_tiny(look)
            return doubt._replace(sure=sure) if fits else _PHOTOGRAPH
        if look.content is Content.PICTURE:
            return doubt if look.deep and not g.named_photos else _PHOTOGRAPH
        if not folder and len(self._by_folder[folder]) < 5:
            return Verdict(Role.LABELS, "a drawing beside the dataset's folders", True)
        if look.content is Content.SOFT_MASK and not look.dark and not named:
            return _PHOTOGRAPH  # a sketch
        return doubt._replace(sure=look.content is Content.MASK)

    def _sizes_of_photographs_in(self, folder: str) -> set[tuple[int, int]]:
        largest = sorted(self._by_folder[folder], key=lambda file: -file.size)
        sizes = set()
        looks = (self._look(file) for file in largest[:3])
        if any(look and look.content is Content.PICTURE for look in looks):
            for file in largest[:_NEIGHBOURS_SEEN]:
                known = self._look(file) if len(largest) < _NEIGHBOURS_SEEN else None
                with suppress(BadFile, OSError):
                    if known is None or known.content is Content.PICTURE:
                        sizes.add(read_header(file)[0])
        return sizes


def _is_tiny(look: Look) -> bool:
    """Icons and test patterns have a few values too, so their looks say little."""
    return max(look.size) <= 40


def _same_shape(look: Look, other: Look) -> bool:
    """A mask may be turned by its photograph's tag, or have been stored at another scale."""
    (a, b), (c, d) = sorted(look.size), sorted(other.size)
    return (a, b) == (c, d) or (look.content is Content.MASK and abs(a * d / (b * c) - 1) < 0.02)


def doubt_about(reason: str) -> str:
    return (
        f"it may be a label ({reason}). If so, carry it over with --keep; if not, name all the "
        "photographs with --images"
    )
