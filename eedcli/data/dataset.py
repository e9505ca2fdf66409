"""A source tree, with every file given its part in the duplicate."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import translate
from glob import escape
from pathlib import Path

from eedcli.data import layouts, stl10
from eedcli.data.decode import opened
from eedcli.data.encode import FORMAT_OF_SUFFIX
from eedcli.data.guess import Group, Role, group, guess
from eedcli.data.layouts import Part
from eedcli.data.tree import File, Tree, scan, split_key
from eedcli.errors import BadFile, UsageError, cause_of, some

# Photographs that cannot be written back must still be noticed, or they would pass unchanged.
_OTHER_SUFFIXES = ".gif .avif .heic .heif .jp2 .jxl .exr .hdr .dng .cr2 .nef .arw .dcm"
IMAGE_SUFFIXES = {*FORMAT_OF_SUFFIX, *_OTHER_SUFFIXES.split()}


@dataclass(frozen=True)
class Selection:
    """What the user said about which files are photographs."""

    layout: str | None = None
    images: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    tree: Tree
    photos: list[File]
    others: list[File]
    groups: list[Group]
    parts: dict[str, Part]


def open_files(root: str) -> tuple[Tree, list[File]]:
    """The tree, and its files with packed images listed one by one."""
    try:
        tree = scan(root)
    except OSError as error:
        raise UsageError(f"Cannot read {root}: {cause_of(error)}.") from None
    return tree, _unpacked(tree)


def open_dataset(root: str, selection: Selection) -> Dataset:
    tree, files = open_files(root)
    by_type: dict[str, dict[str, str]] = defaultdict(dict)
    images = []
    for file in files:
        folder, _, suffix = split_key(file.key)
        by_type[folder].setdefault(suffix, file.key)
        if suffix in IMAGE_SUFFIXES or (not suffix and _is_image(file)):
            images.append(file)
    examples = {folder: list(keys.values()) for folder, keys in by_type.items()}
    parts = _recognise(root, examples, selection.layout)

    kept, chosen = _matcher("--keep", selection.keep, files), None
    if selection.images:
        chosen = _matcher("--images", selection.images, images)
    groups = _decided(group([file for file in images if kept(file.key)]), Role.LABELS, "--keep")
    images = [file for file in images if not kept(file.key)]
    if chosen:
        rest = group([file for file in images if not chosen(file.key)])
        groups += _decided(rest, Role.LABELS, "not in --images")
        groups += _decided(
            group([f for f in images if chosen(f.key)]), Role.PHOTOGRAPHS, "--images"
        )
    elif selection.layout in layouts.PLAIN_LAYOUTS:
        groups += _decided(group(images), Role.PHOTOGRAPHS, f"--layout {selection.layout}")
    else:
        groups += _by_layout_or_guess(group(images), parts)
    _refuse_doubt(root, groups)

    keys = {file.key for g in groups if g.role is Role.PHOTOGRAPHS for file in g.files}
    if not keys:
        labels = sorted({g.folder or "." for g in groups})
        hint = f" The images in {some(labels)} count as labels; --images overrides that."
        raise UsageError(f"No photographs found in {root}.{hint if labels else ''}")
    others = _without_pixel_caches([f for f in files if f.key not in keys], keys, parts, tree)
    return Dataset(tree, [file for file in files if file.key in keys], others, groups, parts)


def open_folder_or_image(path: Path, selection: Selection) -> Dataset:
    if path.is_dir():
        return open_dataset(os.path.realpath(path), selection)
    file = File.at(path)
    return Dataset(Tree(file.root), [file], [], [], {})


def part_of(folder: str, parts: dict[str, Part]) -> tuple[str, Part] | None:
    return next(
        ((above, parts[above]) for above in layouts.lineage(folder) if above in parts), None
    )


def _unpacked(tree: Tree) -> list[File]:
    packs = [file for file in tree.files if stl10.is_pack(file.key)]
    if not packs:
        return tree.files
    by_key = {file.key: file for file in tree.files}
    images = {image.key: image for pack in packs for image in stl10.unpack(pack, by_key)}
    if clash := sorted(images.keys() & by_key.keys()):
        raise UsageError(f"{tree.root} holds STL-10 both packed and as {clash[0]}. Keep one.")
    tree.left_out |= {pack.key: "unpacked into images" for pack in packs}
    return [*(file for file in tree.files if file not in packs), *images.values()]


def _is_image(file: File) -> bool:
    try:
        with file.open() as stream, opened(stream) as image:
            return bool(image.format != "TGA")  # which has no signature to go by
    except (BadFile, OSError):
        return False


def _recognise(root: str, examples: dict[str, list[str]], name: str | None) -> dict[str, Part]:
    if name in layouts.PLAIN_LAYOUTS:
        return {}
    parts = layouts.recognise(examples, name)
    if not parts and (part := layouts.enclosing(root)):
        return {"": part}
    if name and not parts:
        raise UsageError(f"--layout {name}: {root} has none of that layout's photograph folders.")
    return parts


def _matcher(flag: str, globs: tuple[str, ...], files: list[File]) -> Callable[[str], object]:
    """As in .gitignore, a glob matches at any depth, and a folder stands for all below it."""
    patterns = []
    for glob in globs:
        bare = glob.removeprefix(f"{files[0].root}/" if files else "").removeprefix("./").strip("/")
        anywhere = "" if glob.startswith(("/", "./")) else "*/"
        forms = {bare, bare.replace("**/", ""), escape(bare)}
        wholes = (f"{a}{form}{z}" for form in forms for a in {"", anywhere} for z in ("", "/*"))
        patterns.append(re.compile("|".join(map(translate, wholes))))
        if not any(patterns[-1].match(file.key) for file in files):
            raise UsageError(f"{flag} {shlex.quote(glob)} matches nothing. Globs start below SRC.")
    return lambda key: patterns and any(pattern.match(key) for pattern in patterns)


def _decided(groups: list[Group], role: Role, reason: str) -> list[Group]:
    for g in groups:
        g.decide(role, reason)
    return groups


def _by_layout_or_guess(groups: list[Group], parts: dict[str, Part]) -> list[Group]:
    roots = {part.root for part in parts.values()}
    for g in groups:
        if isinstance(g.files[0], stl10.PackedImage):
            g.decide(Role.PHOTOGRAPHS, "stl10")
        elif found := part_of(g.folder, parts):
            top, part = found
            if not part.holds_photos:
                g.decide(Role.LABELS, part.layout.name)
            elif not g.named_labels_below(top):
                g.decide(Role.PHOTOGRAPHS, part.layout.name)
        elif g.folder in roots and len(g.files) < 5:
            g.decide(Role.LABELS, "beside the dataset's folders")
    guess(groups)
    return groups


def _refuse_doubt(root: str, groups: list[Group]) -> None:
    doubts = [g for g in groups if g.role is Role.DOUBT]
    if not doubts:
        return
    lines = [f"  {g.glob}: {g.reason}" for g in doubts[:10]]
    if len(doubts) > len(lines):
        lines.append(f"  and {len(doubts) - len(lines):,} more")
    raise UsageError(
        f"Cannot tell whether these images in {root} are photographs or labels:\n"
        + "\n".join(lines)
        + f"\nIf they are labels, add --keep {shlex.quote(doubts[0].glob)}. If not, name all the "
        "photographs with --images (--images '*' for every image)."
    )


def _without_pixel_caches(
    others: list[File], photos: set[str], parts: dict[str, Part], tree: Tree
) -> list[File]:
    """Ultralytics keeps decoded images beside their files, and would read those instead."""
    if any(part.layout.name == "yolo" for part in parts.values()):
        caches = {f"{key.rpartition('.')[0]}.npy" for key in photos}
        tree.left_out |= {file.key: "loader's cache" for file in others if file.key in caches}
    return [file for file in others if file.key not in tree.left_out]
