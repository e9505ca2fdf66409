"""Mistakes that can be seen before any work starts."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from eedcli.data.images.decode import decode, is_deep, opened
from eedcli.data.indexes import is_index
from eedcli.data.tree import File, Tree, split_key
from eedcli.errors import BadFile, UsageError
from eedcli.files import within

_WHITE_LEVEL_SAMPLES = 24


def check_apart(source: str, destination: Path) -> None:
    real = os.path.realpath(destination)
    if within(real, source):
        raise UsageError(f"DST ({destination}) is inside SRC, which eed never writes to.")
    if within(source, real):
        raise UsageError(f"SRC is inside DST ({destination}). Choose a DST beside it.")


def check_links_apart(tree: Tree, destination: Path) -> None:
    real = os.path.realpath(destination)
    for key, target in tree.links.items():
        if within(real, target) or within(target, real):
            raise UsageError(
                f"DST ({destination}) overlaps SRC through the link {tree.root}/{key}. "
                "Choose another DST."
            )


def check_white_level(photos: Sequence[File]) -> None:
    """Kappa depends on the scale, so 12 bits taken for 16 would give other pictures."""
    brightest = None
    for file in photos[:: max(1, len(photos) // _WHITE_LEVEL_SAMPLES)]:
        try:
            with file.open() as stream, opened(stream) as image:
                if not is_deep(image):
                    continue
            picture = decode(file.read())
        except (BadFile, OSError):
            continue  # It will fail by name in its turn.
        top = int(picture.colour.max())
        if picture.white != 65535 or top >= 2**14:
            return
        brightest = max(brightest or (0, ""), (top, file.path))
    if brightest and brightest[0]:
        bits = max(8, brightest[0].bit_length() + 1 & ~1)
        raise UsageError(
            f"The 16-bit photographs reach only {brightest[0]} ({brightest[1]}), so they may have "
            f"fewer bits, and the scale changes the result. Give --white-level {2**bits - 1} for "
            f"{bits} bits, or --white-level 65535 if they are just dark."
        )


def png_key(key: str) -> str:
    suffix = split_key(key)[2]
    return key if suffix == ".png" else f"{key[: len(key) - len(suffix)]}.png"


def check_renaming(photos: Sequence[File], others: Sequence[File]) -> None:
    """`--format png` must not break the tie between a photograph and its labels."""
    taken = {file.key: file.key for file in others}
    for photo in photos:
        if (rival := taken.setdefault(png_key(photo.key), photo.key)) != photo.key:
            raise UsageError(f"--format png: {rival} and {photo.key} would get the same name.")
    renamed = {photo.suffix for photo in photos} - {".png", ""}
    if not renamed:
        return
    mention = re.compile(rf"({'|'.join(map(re.escape, renamed))})\b".encode(), re.IGNORECASE)
    for file in others:
        if "." in file.key and is_index(file.key) and (match := mention.search(file.read())):
            raise UsageError(
                f"--format png: {file.path} names {match[1].decode()} files, which would no "
                "longer be found. Leave --format out."
            )
