"""`fast` against `exact`: the worst PSNR and the largest error, over inputs and step counts"""

from typing import Any

import numpy as np
import skimage.data

from benchmarks.tools import Rows, errors, planes, solved
from eedcli.cluster import allowed_cores

PHOTOGRAPHS = "astronaut brick camera chelsea coffee coins grass gravel immunohistochemistry rocket"
STEPS = [16, 32, 64, 128, 256, 512, 724, 1024, 1448, 2048, 2896, 4096, 5792, 8192]


def worst(batches: list[Any], preset: str, steps: list[int], **settings: Any) -> str:
    found = []
    for batch in batches:
        both = (
            solved(batch, preset, allowed_cores(), steps=steps, solver=s, **settings)
            for s in ("fast", "exact")
        )
        found += [
            errors(*pair)
            for results in zip(*both, strict=True)
            for pair in zip(*results, strict=True)
        ]
    return f"{min(psnr for psnr, _ in found):.1f} dB, {max(error for _, error in found):.2f}"


def rows() -> Rows:
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:24, :48]
    photographs = [getattr(skimage.data, name)() for name in PHOTOGRAPHS.split()]
    noises = [
        rng.integers(0, n, (200, 200, c)) * (255 // (n - 1)) for n in (2, 256) for c in (1, 3)
    ]
    patterns = [
        np.concatenate(
            [
                planes(shape % 2 * top)
                for top in (25, 80, 255)
                for shape in (x // n, (x + y) // n, x // n + y // n)
            ]
        )
        for n in range(1, 9)
    ]
    crops = [planes(image[40:264, 100:324]) for image in photographs]
    yield "Input", "mild", "strong"
    for title, batches, steps in (
        ("Ten whole photographs", list(map(planes, photographs)), STEPS),
        ("Crops of them, 30,000 steps", crops[::2], [16_000, 30_000]),
        ("White noise, uniform and binary", list(map(planes, noises)), STEPS),
        ("Stripes and chequers, 2 to 8 pixels wide", patterns[1:], STEPS),
        ("The same, 1 pixel wide", patterns[:1], STEPS),
    ):
        yield title, *(worst(batches, preset, steps) for preset in ("mild", "strong"))
    for kappa in (0.01, 0.3, 2, 20):
        yield (
            f"Crops, kappa {kappa}",
            *(worst(crops, p, STEPS, kappa=kappa) for p in ("mild", "strong")),
        )
    for sigma in (1.2, 10):
        yield (
            f"Crops, sigma {sigma}, kappa 2",
            *(worst(crops, p, STEPS, sigma=sigma, kappa=2) for p in ("mild", "strong")),
        )
