"""A dataset's masks: which file is each photograph's, and what it shows."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from eedcli.data.digests import digests
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.description import line
from eedcli.data.discovery.groups import Group, Role, patterns_of
from eedcli.data.discovery.layouts import anywhere
from eedcli.data.discovery.names import INSTANCE_WORD, MAP_WORD, is_hidden
from eedcli.data.discovery.pairing import Pairing
from eedcli.data.discovery.patterns import Fields, match, matching
from eedcli.data.images.decode import read_header
from eedcli.data.images.looks import Content, look_at
from eedcli.data.images.orientation import UPRIGHT, Size, upright_size
from eedcli.data.labels import drawing
from eedcli.data.labels.class_files import COLOURED
from eedcli.data.labels.classes import ClassSet, in_order
from eedcli.data.labels.formats.annotation import Box
from eedcli.data.labels.labels import Labels, declared_by, turn_for
from eedcli.data.labels.legends import legend_for
from eedcli.data.labels.mask_values import IGNORE, VOID, WHITE, Legend, Mask, distinct, read_mask
from eedcli.data.labels.segments import extents, segment_extents
from eedcli.data.tree import File, collect, split_key
from eedcli.errors import BadFile, UsageError, some
from eedcli.files import fingerprint

BACKGROUND = "background"
_COMPARED = 6
_TWO_VALUED = Legend.of("masks", {0: BACKGROUND, WHITE: "object"}, two_valued=True)

Pairs = dict[str, list[File]]
"""By the photograph's key."""


class Masks(Labels):
    noun = "masks"

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        said, layout = dataset.description, dataset.layout
        self._images = [f for f in dataset.label_images if not is_hidden(f.folder)]
        self._per_class = any("{class}" in pattern for pattern in said.masks)
        self._masks = self._described("masks", said.masks) if said.masks else {}
        if layout and not said.masks:
            self._masks = self.pair(anywhere(layout.masks))
        # A layout's table of ids is for its own masks only.
        own = anywhere(layout.masks) if layout else []
        firsts = [files[0].key for files in self._masks.values()]
        is_own = firsts and all(match(own, key) is not None for key in firsts)
        self._ids = layout.ids if layout and (is_own or dataset.selection.layout) else None
        self._masks = self._masks or self._found()
        if not (said.merge_masks or self._per_class):
            self._require_one_each()
        self._instances = self._described("instances", said.instances) if said.instances else {}
        if layout and not (said.masks or said.instances):
            self._instances = self.pair(anywhere(layout.instances))
        self.files = {
            key: tuple(dict.fromkeys([*masks, *self._instances.get(key, ())[:1]]))
            for key, masks in self._masks.items()
        }
        self._set_overlays_aside(self._masks)
        if layout and layout.partial:
            self.unlabelled = {photo.key for photo in dataset.samples}

    def _described(self, key: str, patterns: Sequence[str]) -> Pairs:
        if not any(matching(patterns, self._images)):
            raise UsageError(f"The description's {key}, {some(patterns)}, match no image.")
        if not (pairs := self.pair(patterns)):
            raise UsageError(
                f"The description's {key} pair with no photograph. Is an {{id}} missing?"
            )
        return pairs

    def pair(self, patterns: Sequence[str]) -> Pairs:
        pairs: Pairs = {}
        for pattern in patterns:
            files = list(matching([pattern], self._images))
            by_id = "{id}" in pattern and "{id}" in "".join(self.dataset.description.photographs)
            pairs = (self._by_fields(pattern, files) if by_id else self._by_names(files)) | pairs
        return pairs

    def _by_fields(self, pattern: str, files: Sequence[File]) -> Pairs:
        patterns = self.dataset.description.photographs
        pairs: Pairs = {}
        photos = {photo.key: match(patterns, photo.key) or {} for photo in self.dataset.samples}
        masks = {file: match([pattern], file.key) or {} for file in files}
        shared = sorted(set().union(*photos.values()) & set().union(*masks.values()))

        def exact(fields: Fields) -> tuple[str, ...]:
            return tuple(fields.get(name, "") for name in shared)

        for key_of in (lambda fields: tuple(v.lstrip("0") for v in exact(fields)), exact):
            by_key = collect((key_of(fields), file) for file, fields in masks.items())
            pairs |= {key: by_key[key_of(f)] for key, f in photos.items() if key_of(f) in by_key}
        return pairs

    def _by_names(self, files: Sequence[File]) -> Pairs:
        dataset, pairs = self.dataset, defaultdict(list)
        for file in files:
            photos = dataset.likeliest(dataset.pairing.photos_of(file))
            if len(photos) > 1 and not dataset.description.photographs:
                doubt = f"{file.key} fits {some([photo.key for photo in photos])}"
                note = "# Each of these gets the mask."
                raise dataset.undecided(doubt, note, photographs=patterns_of(photos))
            for photo in photos:
                pairs[photo.key].append(file)
        return _without_orphans(pairs)

    def _set_overlays_aside(self, pairs: Pairs) -> None:
        """Photographs that are named after a labelled one, in a group with no label of its own."""
        labelled = Pairing([photo for photo in self.dataset.samples if photo.key in pairs])
        for g in (g for g in self.dataset.groups if g.role is Role.PHOTOGRAPHS and pairs):
            if not any(file.key in pairs for file in g.files):
                twins = (file.key for file in g.files if labelled.photos_of(file))
                self.unlabelled.update(() if g.named_photos else twins)

    def _found(self) -> Pairs:
        """Among all the label images, without depth, instances and pictures of other masks."""
        groups = [g for g in self.dataset.groups if g.role is Role.LABELS and _may_be_masks(g)]
        paired = {g: pairs for g in groups if (pairs := self._by_names(g.files))}
        numbered = [g for g in paired if any(map(INSTANCE_WORD.fullmatch, g.own_words))]
        rest = {g: pairs for g, pairs in paired.items() if g not in numbered} or paired
        found: Pairs = defaultdict(list)
        for g, pairs in rest.items():
            if not any(other is not g and _depicts(pairs, rest[other]) for other in rest):
                for key, files in pairs.items():
                    found[key] += files
        return dict(found)

    def _require_one_each(self) -> None:
        several = {key: files for key, files in self._masks.items() if len(files) > 1}
        if not several:
            return
        key, files = next(iter(several.items()))
        doubt = f"{key} has several masks: {some([file.key for file in files], 3)}"
        merge = "merge_masks: true  # if they show parts of one target"
        if len(patterns_of(files)) == 1:
            per_class = "# or a pattern for `masks`, with {class} where the name of a class stands"
            raise self.dataset.undecided(doubt, merge, per_class)
        first, *others = patterns_of(file for files in self._masks.values() for file in files)
        choices = [line("masks", other) for other in others[:5]]
        choices += ["a pattern with {class} where the name of a class stands", merge]
        raise self.dataset.undecided(doubt, *(f"# or {each}" for each in choices), masks=first)

    def shared(self, photo: File) -> object:
        return self.files.get(photo.key)

    def _class_of(self, file: File) -> str:
        return (match(self.dataset.description.masks, file.key) or {}).get("class", BACKGROUND)

    @cached_property
    def legend(self) -> Legend:
        if not self._per_class:
            with declared_by(self.dataset):
                return legend_for(self.dataset, self._masks, self._ids)
        found = {self._class_of(file) for files in self._masks.values() for file in files}
        return Legend.of("masks", dict(enumerate([BACKGROUND, *in_order(found - {BACKGROUND})])))

    @property
    def names(self) -> list[str]:
        return list(self.legend.own)

    def read(self, photo: File) -> Mask:
        if photo.key not in self._masks:
            raise BadFile("it has no label")
        first, *others = masks = list(map(read_mask, self._masks[photo.key]))
        if not (others or self._per_class):
            return first
        legend = _TWO_VALUED if self._per_class else self.legend
        values = {name: value for value, name in reversed(list(self.legend.names.items()))}
        merged = np.zeros(first.values.shape, np.int32)
        for file, mask in zip(self._masks[photo.key], masks, strict=True):
            own = _sized(mask, merged.shape).named(legend)[0]
            value = values[self._class_of(file)] if self._per_class else own
            merged = np.where((own != 0) & (own != COLOURED), value, merged)
        return Mask(first.key, merged[..., None])

    def names_in(self, photo: File) -> list[str]:
        names = self.read(photo).named(self.legend)[1].values()
        return [name for name in dict.fromkeys(names) if name != VOID]

    def facts(self, photos: Sequence[File]) -> Iterator[str]:
        masks = [self._masks[photo.key] for photo in photos]
        legend = fingerprint(
            [json.dumps([self.legend.two_valued, *sorted(self.legend.names.items())])]
        )
        hashes = iter(digests(file for own in masks for file in own))
        for own in masks:
            names = (self._class_of(file) if self._per_class else legend for file in own)
            yield " ".join(name + next(hashes) for name in names)

    def turn(self, photo: File) -> int:
        if photo.key not in self._masks:
            raise BadFile("it has no label")
        file = self._masks[photo.key][0]
        try:
            stored, own = read_header(file)
        except BadFile as error:
            raise BadFile(f"{file.key}: {error}") from None
        return turn_for(upright_size(stored, own), *read_header(photo), f"{file.key} is")

    def require_readable(self, photo: File) -> None:
        self.read(photo)

    def target(self, photo: File, classes: ClassSet, size: Size) -> NDArray[np.int16]:
        """Indices into `classes`, or IGNORE."""
        return _sized(self.read(photo), size).indices(self.legend, classes)

    def draw(self, image: Image, target: Any, names: Sequence[str], zoom: float) -> Image:
        return drawing.draw_mask(image, target, names)

    def objects(self, photo: File, classes: ClassSet, size: Size) -> Iterator[Box]:
        """A box around each instance, or each connected segment where there are none."""
        indices = self.target(photo, classes, size)
        for file in self._instances.get(photo.key, ())[:1]:
            mask = _sized(read_mask(file), size)
            deep_colour = mask.channels.shape[2] == 3 and mask.channels.dtype == np.uint16
            numbers = (mask.channels[..., 1] if deep_colour else mask.values).astype(np.int64)
            numbers &= 0xFFFFFF
            numbered = (numbers >= self.legend.first_instance) & (indices >= 0)
            for value, extent in extents(np.where(numbered, numbers << 16 | indices, -1)).items():
                if value >= 0:
                    yield Box(classes.names[value & 0xFFFF], *extent)
            crowds = np.zeros(len(classes.names) + 1, bool)  # IGNORE takes the last place
            crowds[[i for n in self.legend.things if (i := classes.index(n)) is not None]] = True
            indices = np.where(numbered | crowds.take(indices), IGNORE, indices)
        for index, extent in segment_extents(indices):
            yield Box(classes.names[index], *extent)


def _sized(mask: Mask, size: tuple[int, ...]) -> Mask:
    turn_for(mask.values.shape, size, UPRIGHT, f"{mask.key} is")  # type: ignore[arg-type]
    return mask


def _may_be_masks(g: Group) -> bool:
    if is_hidden(g.folder) or any(map(MAP_WORD.fullmatch, g.own_words)):
        return False
    looks = list(filter(None, map(look_at, g.files[:: max(1, len(g.files) // 3)][:3])))
    are_pictures = (look.content is Content.PICTURE and look.busy > 0.15 for look in looks)
    return not (looks and all(are_pictures))


def _without_orphans(pairs: Pairs) -> Pairs:
    """`a_1_2.png` is not the mask of `a_1.jpg` where the others are called like their photos."""

    def addition(key: str, file: File) -> str:
        own, stem = split_key(key)[1], file.stem
        return stem.replace(own, "", 1) if own in stem else ""

    usual = Counter(addition(key, file) for key, files in pairs.items() for file in files)
    return {
        key: files
        for key, files in pairs.items()
        if len(files) > 1
        or not re.search(r"\d", added := addition(key, files[0]))
        or usual[added] >= 0.5 * max(usual.values())
    }


def _depicts(pictures: Pairs, ids: Pairs) -> bool:
    """Whether the first masks only show the second in colours, one for each id."""
    shared = [key for key in pictures if len(ids.get(key, ())) == len(pictures[key]) == 1]
    compared = shared[:: max(1, len(shared) // _COMPARED)]
    try:
        masks = [(read_mask(pictures[key][0]), read_mask(ids[key][0])) for key in compared]
    except BadFile:
        return False
    if not masks or all(picture.shown_grey is not None for picture, _ in masks):
        return False
    found: set[tuple[int, int]] = set()
    for picture, own in masks:
        if own.shown_grey is None or own.values.shape != picture.values.shape:
            return False
        joint = distinct(picture.values.astype(np.int64) << 32 | own.values)
        found.update(divmod(value, 1 << 32) for value in joint.tolist())
    return len(found) == len({value for _, value in found})
