"""Start-up, memory and very large images"""

import sys
from functools import partial

from PIL import Image

from benchmarks.tools import (
    EED,
    FRAME,
    Rows,
    fresh,
    peak_megabytes,
    photo,
    planes,
    run,
    solved,
    street,
    timed,
)


def rows() -> Rows:
    yield "What", "eed", "Compared with"
    python = partial(run, sys.executable, "-c")
    ours, click = timed(partial(run, EED, "--help"), partial(python, "import click"), repeats=15)
    yield "`eed --help`", f"{ours:.3f} s", f"`import click`: {click:.3f} s"
    smoke = fresh("diffuse", street("small", (64, 64), 8), "--device", "cpu")
    ours, torch = timed(smoke, partial(python, "import torch"), repeats=5)
    yield "Eight 64x64 images, warm", f"{ours:.2f} s", f"`import torch`: {torch:.2f} s"
    sizes = FRAME, (5472, 3648)
    for width, height in sizes:
        Image.fromarray(photo(width, height)).save("in.png", compress_level=1)
        peak = peak_megabytes(
            EED, "diffuse", "in.png", f"{width}.png", "--steps", 20, "--device", "cpu"
        )
        bound = f"400 MB + 80 B a pixel: {400 + 80 * width * height / 1e6:.0f} MB"
        yield f"Peak memory, {width}x{height}", f"{peak:.0f} MB", bound
    seconds = timed(*(partial(solved, planes(photo(*size)), steps=256) for size in sizes))
    small, large = (1e9 * time / (w * h) for time, (w, h) in zip(seconds, sizes, strict=True))
    yield (
        "256 steps at 20 megapixels",
        f"{large:.0f} ns a pixel",
        f"at 2 megapixels: {small:.0f} ns",
    )
