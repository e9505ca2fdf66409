"""Inputs and clocks."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from PIL import Image

from eedcli import presets
from eedcli.methods.eed.solve import solve
from eedcli.settings import Diffusion

Rows = Iterator[Sequence[str]]
SIZES = [(32, 32), (224, 224), (480, 360), (2048, 1024)]
FRAME = SIZES[-1]
PRESETS = ("mild", "strong")
EED = str(Path(sys.executable).with_name("eed"))


def photo(width: int, height: int, shift: int = 0) -> Any:
    """A photograph at its own sharpness, mirrored as often as it takes."""
    source = np.roll(skimage.data.coffee(), (-100, -150 - 7 * shift), (0, 1))[:height, :width]
    padding = (0, height - source.shape[0]), (0, width - source.shape[1]), (0, 0)
    return np.pad(source, padding, "symmetric")


def planes(image: Any) -> Any:
    return np.atleast_3d(image).transpose(2, 0, 1)[None].astype(np.float32, order="C")


def solved(images: Any, preset: str = "mild", threads: int = 1, **settings: Any) -> list[Any]:
    return list(solve(images, presets.load(Diffusion, preset, **settings), threads))


def errors(result: Any, truth: Any) -> tuple[float, float]:
    """PSNR and the largest error."""
    difference = np.asarray(result, np.float64) - np.asarray(truth)
    return 10 * np.log10(255**2 / (np.mean(difference**2) + 1e-30)), np.abs(difference).max()


def street(root: str, size: tuple[int, int], count: int) -> str:
    """PNG frames in the GTA5 layout, with masks of 50 segments."""
    width, height = size
    y, x = np.mgrid[:height, :width]
    bands = (y * 5 // height + (x + y // 4) * 10 // width) % 5
    for folder in ("images", "labels"):
        Path(root, folder).mkdir(parents=True)
    for i in range(count):
        Image.fromarray(photo(width, height, i)).save(f"{root}/images/{i}.png", compress_level=1)
        Image.fromarray(np.array([7, 11, 21, 23, 26], np.uint8)[bands]).save(
            f"{root}/labels/{i}.png"
        )
    return root


def timed(*actions: Callable[[], object], repeats: int = 3) -> list[float]:
    """Median seconds of each. They take turns, so that a busy neighbour slows all alike."""
    times = np.zeros((repeats, len(actions)))
    for turn, index in np.ndindex(times.shape):
        started = time.perf_counter()
        actions[index]()
        times[turn, index] = time.perf_counter() - started
    return np.median(times, 0).tolist()


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def fresh(command: str, source: str, *flags: object) -> Callable[[], None]:
    """A dataset command into an empty DST."""

    def action() -> None:
        shutil.rmtree("out", ignore_errors=True)
        run(EED, command, source, "out", "--quiet", *flags)

    return action


def peak_megabytes(*command: object) -> float:
    """Through a small parent, since a child's peak starts from its parent's size."""
    code = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    kibibytes = subprocess.check_output([sys.executable, "-c", code, *map(str, command)]).split()[
        -1
    ]
    return int(kibibytes) * 1024 / 1e6


def name(size: tuple[int, int]) -> str:
    return "{}x{}".format(*size)
