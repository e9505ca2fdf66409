"""Photographs or labels, in a tree of no known layout: by names, content and pairing.

Diffusing a label destroys it, and copying a photograph leaves the duplicate mixed. So one sign
alone decides nothing: it makes a doubt, which the user settles.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from glob import escape

from eedcli.data.encode import FORMAT_OF_SUFFIX
from eedcli.data.looks import Look, look_at
from eedcli.data.names import CLASS_LIKE, LABEL_HINT, LABEL_WORD, PHOTO_WORD, identity, words
from eedcli.data.tree import File, split_key

_SAMPLES = 5
_FEW_GROUPS = 64


class Role(StrEnum):
    PHOTOGRAPHS = "photographs"
    LABELS = "labels"
    DOUBT = "doubt"


@dataclass(eq=False)
class Group:
    """The images of one folder that are named and stored alike."""

    folder: str
    tag: str
    """The label word in their names."""
    lossy: bool
    files: list[File] = field(default_factory=list)
    role: Role | None = None
    reason: str = ""

    def decide(self, role: Role, reason: str) -> None:
        self.role, self.reason = role, reason

    @cached_property
    def label_words(self) -> list[str]:
        return list(filter(LABEL_WORD.fullmatch, [*words(self.folder), self.tag]))

    def named_labels_below(self, top: str) -> bool:
        return bool(self.tag) or any(map(LABEL_WORD.fullmatch, words(self.folder[len(top) :])))

    @property
    def glob(self) -> str:
        suffixes = {file.key[file.key.rfind(".") :] for file in self.files}
        suffix = suffixes.pop() if len(suffixes) == 1 and split_key(self.files[0].key)[2] else ""
        start = self.files[0].key.lower().rfind(self.tag)
        tag = self.files[0].key[start : start + len(self.tag)] + "*" if self.tag else ""
        return f"{escape(self.folder)}/*{tag}{suffix}".lstrip("/")

    @cached_property
    def named_photos(self) -> bool:
        return not self.label_words and any(map(PHOTO_WORD.fullmatch, words(self.folder)))

    @cached_property
    def samples(self) -> list[File]:
        return self.files[:: max(1, len(self.files) // _SAMPLES)][:_SAMPLES]

    @cached_property
    def looks(self) -> list[Look]:
        return list(filter(None, map(look_at, self.samples)))

    def mostly(self, *signs: str) -> bool:
        hits = sum(any(getattr(look, sign) for sign in signs) for look in self.looks)
        return hits * 2 > len(self.looks)


def group(images: list[File]) -> list[Group]:
    groups: dict[tuple[str, str, bool], Group] = {}
    for file in images:
        folder, stem, suffix = split_key(file.key)
        hint = LABEL_HINT.search(stem.lower())
        tag = next(filter(LABEL_WORD.fullmatch, reversed(words(stem))), "") if hint else ""
        kind = (folder, tag, FORMAT_OF_SUFFIX.get(suffix) == "JPEG")
        if kind not in groups:
            groups[kind] = Group(*kind)
        groups[kind].files.append(file)
    return list(groups.values())


def guess(groups: list[Group]) -> None:
    """Decide the groups that have no role yet."""
    undecided = [g for g in groups if g.role is None]
    lone = len({g.folder for g in groups}) == 1
    named_photos = {g.folder.rpartition("/")[0] for g in groups if g.named_photos}
    suspects = []
    for g in undecided:
        beside_photos = g.folder.rpartition("/")[0] in named_photos and not g.named_photos
        if g.label_words or ((beside_photos or not g.lossy) and _looks_odd(g, len(groups))):
            suspects.append(g)
        else:
            g.decide(Role.PHOTOGRAPHS, "content")
    # Where every image looks odd, as in a 16-bit set, names must tell which are the photographs.
    photographs = [g for g in groups if g.role is Role.PHOTOGRAPHS]
    if not photographs:
        photographs = [g for g in suspects if not g.label_words and not g.mostly("drawn")]
        photographs = photographs or [g for g in suspects if not g.label_words]
        for g in photographs:
            g.decide(Role.PHOTOGRAPHS, "nothing else is")
    if suspects := [g for g in suspects if g.role is None]:
        # Where stems recur, the group that is named as photographs is the one to remember.
        photographs.sort(key=lambda g: g.named_photos)
        partners = {identity(split_key(file.key)[1]): g for g in photographs for file in g.files}
        siblings = Counter(folder.rpartition("/")[0] for folder in {g.folder for g in photographs})
        photo_folders = {g.folder for g in photographs}
        for g in suspects:
            parent = g.folder.rpartition("/")[0]
            g.decide(
                *_judge(
                    g,
                    _partner(g, partners),
                    flat=lone or (g.folder in photo_folders and not g.tag),
                    among_classes=siblings[parent] > 2,
                    beside_photos=parent in named_photos,
                )
            )


def _looks_odd(g: Group, group_count: int) -> bool:
    if group_count > _FEW_GROUPS:  # One image a folder has to do, or listing takes minutes.
        look = look_at(g.files[len(g.files) // 2])
        if look and not (look.drawn or look.label_mode):
            return False
    return g.mostly("drawn", "label_mode")


def _partner(g: Group, partners: dict[str, Group]) -> Group | None:
    """The photographs that these images share their stems with."""
    found = [
        partners[name]
        for file in g.samples
        if (name := identity(split_key(file.key)[1])) in partners
    ]
    return found[0] if len(found) * 2 > len(g.samples) else None


def _judge(
    g: Group, partner: Group | None, *, flat: bool, among_classes: bool, beside_photos: bool
) -> tuple[Role, str]:
    odd = g.mostly("drawn", "label_mode")
    if flat and not partner:
        return Role.PHOTOGRAPHS, "flat folder"
    if not g.label_words:
        if partner and not among_classes and (g.mostly("drawn") or not flat):
            return Role.LABELS, "content and stems"
        if g.named_photos or flat:
            return Role.PHOTOGRAPHS, "name"
        return Role.DOUBT, "they look like labels, but nothing else says so"
    if odd and (partner or not among_classes):
        return Role.LABELS, "name and content"
    if odd:
        return Role.DOUBT, "they look like labels, but stand among class folders"
    class_like = all(re.fullmatch(CLASS_LIKE, word) for word in g.label_words)
    if partner and (not class_like or (partner.named_photos and partner.folder != g.folder)):
        return Role.LABELS, "name and stems"
    if beside_photos or (partner and partner.folder == g.folder):
        return Role.DOUBT, "they are named like labels, but look like photographs"
    return Role.PHOTOGRAPHS, "content"
