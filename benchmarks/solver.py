"""One core, 5792 steps: nanoseconds per pixel and step, and errors against `exact`"""

from functools import partial
from typing import Any

import torch

from benchmarks.tools import PRESETS, SIZES, Rows, errors, name, photo, planes, solved, timed
from eedcli import presets
from eedcli.cluster import allowed_cores
from eedcli.methods.eed.reference import Scheme
from eedcli.settings import Diffusion


def stepped(step: Any, images: Any, steps: int) -> Any:
    u = torch.from_numpy(images)
    for _ in range(steps):
        u = step(u)
    return u


def rows() -> Rows:
    torch.set_num_threads(1)
    speeds = "fast", "exact", "torch", "torch.compile", "compile / fast", "compile / exact"
    yield "Preset", "Size", *speeds, "fast: PSNR, largest error", "torch: largest error"
    for preset in PRESETS:
        for size in SIZES:
            images, pixels = planes(photo(*size)), size[0] * size[1]
            torch.compiler.reset()
            eager = Scheme(presets.load(Diffusion, preset)).step
            compiled = torch.compile(eager, dynamic=False)
            few = max(3, min(500, 2_000_000 // pixels))  # The others are timed briefly, and scaled.
            [short] = solved(images, preset, steps=few, solver="exact")
            drift = max(errors(stepped(step, images, few), short)[1] for step in (eager, compiled))
            seconds = timed(
                partial(solved, images, preset),
                partial(solved, images, preset, steps=30 * few, solver="exact"),
                partial(stepped, eager, images, few),
                partial(stepped, compiled, images, 4 * few),
            )
            counts = 5792, 30 * few, few, 4 * few
            ns = [1e9 * time / pixels / steps for time, steps in zip(seconds, counts, strict=True)]
            both = (solved(images, preset, allowed_cores(), solver=s)[0] for s in ("fast", "exact"))
            ratios = f"{ns[3] / ns[0]:.0f}", f"{ns[3] / ns[1]:.1f}"
            accuracy = "{:.1f} dB, {:.2f}".format(*errors(*both)), f"{drift:.4f}"
            yield preset, name(size), *(f"{value:.3g}" for value in ns), *ratios, *accuracy
