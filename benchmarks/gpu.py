"""On a GPU, at 5792 steps: seconds an image"""

from functools import partial
from typing import Any

import torch

from benchmarks.tools import PRESETS, SIZES, Rows, fresh, name, photo, planes, solved, street, timed


def on_card(images: Any, preset: str, solver: str) -> None:
    solved(images, preset, solver=solver)
    torch.cuda.synchronize()


def rows() -> Rows:
    yield torch.cuda.get_device_name(), "Size", "fast", "exact", "Whole command, fast"
    for size, batch, count in zip(SIZES, (4096, 128, 40, 4), (4096, 1000, 400, 200), strict=True):
        source = street(name(size), size, count)
        images = torch.from_numpy(planes(photo(*size))).cuda().repeat(batch, 1, 1, 1)
        for preset in PRESETS:
            on_card(images, preset, "fast")
            solvers = (partial(on_card, images, preset, solver) for solver in ("fast", "exact"))
            command = fresh("diffuse", source, "--preset", preset, "--device", "cuda")
            fast, exact, whole = timed(*solvers, command, repeats=1)
            yield (
                preset,
                name(size),
                *(f"{x:.3g}" for x in (fast / batch, exact / batch, whole / count)),
            )
