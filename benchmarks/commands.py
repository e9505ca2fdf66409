"""Whole commands with two workers, against decoding their inputs and encoding their outputs in a \
plain Pillow loop: seconds"""

import io
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.tools import EED, FRAME, Rows, fresh, name, run, street, timed


def plain_loop(inputs: list[Path], outputs: list[Image.Image]) -> None:
    for path in inputs:
        Image.open(path).load()
    for image in outputs:
        image.save(io.BytesIO(), "PNG")


def rows() -> Rows:
    yield "Command", "Input", "eed", "Plain loop", "Ratio"
    for size, count, few in (((96, 96), 500, 40), (FRAME, 12, 2)):
        source, short = street(name(size), size, count), street(f"{name(size)}-few", size, few)
        for command, tree, flags in (
            ("texturize", source, ()),
            ("shuffle", source, ()),
            ("crop-classes", source, ("--min-size", 8)),
            ("stylize", short, ("--styles", f"{source}/images/0.png")),
        ):
            [ours] = timed(
                fresh(command, tree, "--workers", 2, "--device", "cpu", *flags), repeats=1
            )
            changed = "*/*.png" if command in ("shuffle", "crop-classes") else "images/*"
            made = Path("out").glob("*/*/*.png" if command == "crop-classes" else changed)
            outputs = [Image.open(path).copy() for path in made]
            [plain] = timed(partial(plain_loop, list(Path(tree).glob(changed)), outputs), repeats=1)
            frames = f"{count if tree == source else few} of {name(size)}"
            yield command, frames, f"{ours:.2f}", f"{plain:.2f}", f"{ours / plain:.2f}"
        preview = partial(run, EED, "preview", source, "--out", "sheet.png", "--count", 1, "-q")
        seconds = timed(partial(run, EED, "verify", "out", "-q"), preview, repeats=1)
        for command, number, time in zip(("verify", "preview"), (few, 1), seconds, strict=True):
            yield command, f"{number} of {name(size)}", f"{time:.2f}", "", ""
    yield "presets", "", f"{timed(partial(run, EED, 'presets'))[0]:.2f}", "", ""
