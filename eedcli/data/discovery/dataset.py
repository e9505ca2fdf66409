"""A tree, with every image known as a photograph or a label."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from eedcli.data import archives, stl10
from eedcli.data.discovery import layouts
from eedcli.data.discovery.description import Description, line
from eedcli.data.discovery.groups import Group, Role, group
from eedcli.data.discovery.layouts import CARLA_VERSIONS, PLAIN_LAYOUTS, Layout, Placed
from eedcli.data.discovery.names import is_hidden, split_named
from eedcli.data.discovery.pairing import Finder, Pairing
from eedcli.data.discovery.patterns import match
from eedcli.data.discovery.roles import Judge
from eedcli.data.discovery.selection import Selection, matcher
from eedcli.data.images.decode import opened
from eedcli.data.images.encode import IMAGE_SUFFIXES
from eedcli.data.tree import File, Tree, collect, scan, split_key
from eedcli.errors import BadFile, UsageError, cause_of, some

USERS_WORD = ("--keep", "keep")
"""The reasons of images that the user has asked to carry over."""
_DECODED_IMAGE = re.compile(rb"u1'.*'shape': \(\d+, \d+, [34]\)")
_TEXT = (".txt", ".xml", ".json", ".csv")
_LABEL_FOLDER = re.compile(r"gt(Fine|Coarse|Bbox)(_\w+)?|Segmentation(Class|Object)\w*")


@dataclass(frozen=True)
class Dataset:
    tree: Tree
    photos: list[File]
    others: list[File]
    groups: list[Group] = field(default_factory=list)
    selection: Selection = field(default_factory=Selection)
    places: dict[Group, Placed] = field(default_factory=dict)
    """The layout of each group of photographs that has one."""
    judge: Judge = field(default_factory=lambda: Judge([]))
    strays: dict[str, str] = field(default_factory=dict)
    """Single files among the photographs that may be labels, and why."""

    @cached_property
    def description(self) -> Description:
        return self.selection.described

    @property
    def layout_name(self) -> str:
        names = sorted({str(place.layout.layout) for place in self.places.values()})
        described = "described" if self.description.photographs else None
        return described or ", ".join(names) or self.selection.layout or "plain folders"

    @cached_property
    def layout(self) -> Layout | None:
        """The one that says how to read the labels. Raises UsageError if there are several."""
        forced = self.selection.layout not in (None, *CARLA_VERSIONS)
        found = {id(place.layout): place.layout for place in self.places.values()}
        certain = [layout for layout in found.values() if forced or not layout.common]
        if certain and len(found) > 1:
            raise UsageError(
                f"{self.tree.root} holds {self.layout_name}. Name the folder of one dataset."
            )
        return certain[0] if certain else None

    def likeliest(self, photos: Sequence[File]) -> Sequence[File]:
        """Of several that a label fits, those in `images/` rather than in `overlays/`."""
        named = [photo for photo in photos if len(photos) > 1 and photo.key in self._named_photos]
        return named or photos

    @cached_property
    def _named_photos(self) -> set[str]:
        groups = (g for g in self.groups if g.named_photos or g in self.places)
        return {file.key for g in groups for file in g.files}

    @property
    def label_images(self) -> list[File]:
        return [file for g in self.groups if g.role is Role.LABELS for file in g.files]

    @property
    def archives(self) -> list[str]:
        """Those with photographs that the tree does not have unpacked."""
        return [key for key, why in self.tree.left_out.items() if why == archives.PHOTOGRAPHS]

    @cached_property
    def samples(self) -> list[File]:
        """The photographs that can have labels."""
        groups = (g for g in self.groups if g.role is Role.PHOTOGRAPHS)
        unfit = {file.key for g in groups if not self._takes_labels(g) for file in g.files}
        return [photo for photo in self.photos if photo.key not in unfit] if unfit else self.photos

    def _takes_labels(self, g: Group) -> bool:
        """Not so a stereo pair's second image."""
        place = None if self.description.photographs else self.places.get(g)
        labelled = layouts.anywhere(place.layout.labelled) if place else []
        fits = not labelled or match(labelled, g.files[0].key) is not None
        return fits and not is_hidden(g.folder)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.samples)

    @cached_property
    def find(self) -> Finder:
        return Finder(self.samples)

    @cached_property
    def by_suffix(self) -> dict[str, list[File]]:
        """The files that are no photographs, outside hidden folders."""
        return collect((file.suffix, file) for file in self.others if not is_hidden(file.folder))

    def with_suffix(self, *suffixes: str) -> list[File]:
        return [file for suffix in suffixes for file in self.by_suffix.get(suffix, ())]

    def undecided(self, doubt: str, *notes: str, **said: object) -> UsageError:
        """A refusal, with a description that would settle it: what is `said`, then the `notes`."""
        cure = "Put this in a file, edit it as needed, and give the file as --layout:"
        lines = [line(key, value) for key, value in said.items()]
        return UsageError("\n  ".join([f"{self.tree.root}: {doubt}. {cure}", *lines, *notes]))

    def refuse_doubt(self) -> "Dataset":
        root, doubts = self.tree.root, [g for g in self.groups if g.role is Role.DOUBT]
        if doubts:
            lines = [f"  {g.pattern}: {g.reason}" for g in doubts[:10]]
            lines += [f"  and {len(doubts) - 10:,} more"] * (len(doubts) > 10)
            raise UsageError(
                f"Cannot tell whether these images in {root} are photographs or labels:\n"
                + "\n".join(lines)
                + f"\nIf they are labels, add --keep {shlex.quote(doubts[0].pattern)}. If not, "
                "name all the photographs with --images (--images '*' for every image)."
            )
        if not self.photos:
            self.refuse_archives()
            labels = sorted({g.folder or "." for g in self.groups})
            hint = f" The images in {some(labels)} count as labels; --images overrides that."
            raise UsageError(f"No photographs found in {root}.{hint if labels else ''}")
        return self

    def refuse_archives(self, keys: Collection[str] | None = None) -> None:
        if keys := self.archives if keys is None else keys:
            raise UsageError(
                f"{self.tree.root} has photographs packed in {some(keys)}, and eed does not read "
                "archives. Unpack them where they are, or move them out of the dataset."
            )


def open_files(root: str) -> tuple[Tree, list[File]]:
    """The tree, and its files with packed images listed one by one."""
    try:
        tree = scan(root)
    except OSError as error:
        raise UsageError(f"Cannot read {root}: {cause_of(error)}.") from None
    return tree, stl10.unpacked(tree)


def discover(
    tree: Tree, files: list[File], selection: Selection, known: Collection[str] | None = None
) -> Dataset:
    """`known` has the photographs of a duplicate, whose looks are no guide. Doubts remain."""
    images, examples, packs = [], {}, []
    for file in files:
        folder, _, suffix = split_key(file.key)
        # With any other suffix, one file that is no image speaks for the rest of its folder.
        unknown = not suffix or (suffix not in _TEXT and (folder, suffix) not in examples)
        if suffix in IMAGE_SUFFIXES or (unknown and _is_image(file)):
            images.append(file)
        else:
            examples[folder, suffix] = file.key
            packs += [file] * (suffix in archives.SUFFIXES)
    _leave_out_archives(packs, images, tree)
    groups = _as_said(images, files, selection, known)
    kinds = [*examples.values(), *(g.files[0].key for g in groups)]
    recognise = layouts.Recogniser(kinds, selection.layout)
    places = {g: place for g in groups if (place := recognise(g.files[0].key))}
    if not places and selection.layout not in (None, *PLAIN_LAYOUTS, *CARLA_VERSIONS):
        raise UsageError(
            f"--layout {selection.layout}: {tree.root} has none of its photograph folders."
        )
    _by_layouts(groups, places.values(), tree.root, forced=selection.layout)
    judge = Judge(groups)
    groups, strays = _with_strays(judge.decide())
    photographs = [g for g in groups if g.role is Role.PHOTOGRAPHS]
    places = {g: place for g in photographs if (place := recognise(g.files[0].key))}
    keys = {file.key for g in photographs for file in g.files}
    _leave_out_caches(files, keys, tree, examples)
    photos = [file for file in files if file.key in keys]
    others = [file for file in files if file.key not in keys and file.key not in tree.left_out]
    return Dataset(tree, photos, others, groups, selection, places, judge, strays)


def _is_image(file: File) -> bool:
    try:
        with file.open() as stream, opened(stream) as image:
            return bool(image.format != "TGA")  # which has no signature to go by
    except (BadFile, OSError):
        return False


def _leave_out_archives(packs: list[File], images: list[File], tree: Tree) -> None:
    names = {(f.key.rpartition("/")[2], size) for f in images if packs for size in (f.size, -1)}
    for pack in packs:
        with suppress(OSError):  # It will fail by name in its turn.
            if why := archives.reason_to_leave_out(pack, lambda *image: image in names):
                tree.left_out[pack.key] = why


def _leave_out_caches(
    files: list[File], photos: set[str], tree: Tree, examples: Collection[tuple[str, str]]
) -> None:
    """Ultralytics keeps decoded images beside their files, and would read those instead."""
    if any(suffix == ".npy" for _, suffix in examples):
        names = {f"{key.rpartition('.')[0]}.npy" for key in photos}
        for file in (file for file in files if file.key in names):
            with suppress(OSError), file.open() as stream:
                if _DECODED_IMAGE.search(stream.read(128)):
                    tree.left_out[file.key] = "loader's cache"


def _as_said(
    images: list[File], files: list[File], selection: Selection, known: Collection[str] | None
) -> list[Group]:
    """Groups, with the roles that the user has given them."""
    said = selection.described
    rules: list[tuple[Callable[[str], object], Role, str]] = []

    def rule(patterns: Iterable[str], role: Role, reason: str) -> None:
        if patterns := tuple(patterns):
            rules.append((lambda key: match(patterns, key) is not None, role, reason))

    if selection.keep:
        rules.append((matcher("--keep", selection.keep, files), Role.LABELS, "--keep"))
    rule(said.keep, Role.LABELS, "keep")
    rule(said.masks + said.instances, Role.LABELS, "the description")
    rest = None
    if selection.images:
        rules.append((matcher("--images", selection.images, images), Role.PHOTOGRAPHS, "--images"))
        rest = Role.LABELS, "not in --images"
    elif said.photographs:
        if known is not None:
            rules.append((lambda key: key not in known, Role.LABELS, "the duplicate's record"))
        rule(said.photographs, Role.PHOTOGRAPHS, "the description")
        rest = Role.LABELS, "not in the description"
        if not any(rules[-1][0](file.key) for file in images):
            raise UsageError(
                f"The description's photographs, {some(said.photographs)}, match no image. "
                f"The first is {images[0].path if images else 'missing'}."
            )
    elif known is not None:
        rules.append((known.__contains__, Role.PHOTOGRAPHS, "the duplicate's record"))
        rest = Role.LABELS, "the duplicate's record"
    elif selection.layout in PLAIN_LAYOUTS:
        rest = Role.PHOTOGRAPHS, f"--layout {selection.layout}"
    groups = []
    for fits, role, reason in rules:
        groups += [g.decided(role, reason) for g in group(f for f in images if fits(f.key))]
        images = [file for file in images if not fits(file.key)]
    return groups + [g.decided(*rest) if rest else g for g in group(images)]


def _by_layouts(
    groups: list[Group], places: Iterable[Placed], root: str, forced: str | None
) -> None:
    """A layout vouches for its labels. Its photographs still have to look the part."""
    vouching = {id(p.layout): p.layout for p in places if forced or not p.layout.common}
    *_, above, name = ["", *root.split("/")]
    inside_labels = _LABEL_FOLDER.fullmatch(above if split_named(name) else name)
    for g in (g for g in groups if g.role is None):
        if isinstance(g.files[0], stl10.PackedImage):
            g.role, g.reason = Role.PHOTOGRAPHS, "stl10"
        elif inside_labels and not vouching:
            g.role, g.reason = Role.LABELS, f"within {inside_labels[0]}"
        for layout in vouching.values():
            # Cityscapes' downloads unpack into gtFine_trainvaltest/gtFine and the like.
            if match(layouts.anywhere(layout.labels), g.files[0].key) is not None:
                g.role, g.reason = Role.LABELS, str(layout.layout)


def _with_strays(groups: list[Group]) -> tuple[list[Group], dict[str, str]]:
    """A few doubtful files in a folder of photographs fail by name, and the rest go on."""
    photographs: dict[str, int] = defaultdict(int)
    for g in groups:
        photographs[g.folder] += len(g.files) * (g.role is Role.PHOTOGRAPHS)
    strays: dict[str, str] = {}
    for g in groups:
        if g.role is Role.DOUBT and len(g.files) * 4 < photographs[g.folder]:
            strays |= {file.key: g.reason for file in g.files}
            g.role, g.reason = Role.PHOTOGRAPHS, f"doubtful: {g.reason}"
    return groups, strays
