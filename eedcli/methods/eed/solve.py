"""Drive a flow along the schedule, on whatever device holds the images."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from eedcli.methods.eed.schedule import Sweeps, legs
from eedcli.settings import Diffusion

Images = Any
"""A numpy array or a torch tensor."""
Progress = Callable[[float], None]
"""Is told each share of the work as it is done, and may raise to cancel."""

PIXEL_SWEEPS_PER_REPORT = 16_000_000


class Flow(Protocol):
    def advance(self, sweeps: Sweeps) -> None: ...

    def read(self, lead: float) -> Images:
        """The image `lead` stages from now, unclipped."""


def solve(
    images: Images, settings: Diffusion, threads: int = 1, progress: Progress = lambda share: None
) -> Iterator[Images]:
    """Yield the unclipped result at each step count.

    `images` is float32 on the scale 0 to 255, N x C x H x W with one or three channels.
    """
    total = sum(int(leg.sweeps["stages"].sum()) for leg in legs(settings))
    stride = max(1, PIXEL_SWEEPS_PER_REPORT // (images.shape[-2] * images.shape[-1] * len(images)))
    with ThreadPoolExecutor(threads) as pool:
        flow = _flow(images, settings, threads, pool)
        del images  # The flow has its own copy, and frames are large.
        for leg in legs(settings):
            for start in range(0, len(leg.sweeps), stride):
                sweeps = leg.sweeps[start : start + stride]
                flow.advance(sweeps)
                progress(int(sweeps["stages"].sum()) / total)
            yield flow.read(leg.lead)


def _flow(images: Images, settings: Diffusion, threads: int, pool: ThreadPoolExecutor) -> Flow:
    # Each backend takes long to import, and a run needs only one.
    if isinstance(images, np.ndarray):
        from eedcli.methods.eed.cpu import CpuFlow

        return CpuFlow(images, settings, threads, pool)
    if images.is_cuda:
        from eedcli.methods.eed.gpu import checked_flow

        return checked_flow(images, settings)
    from eedcli.methods.eed.reference import ReferenceFlow

    return ReferenceFlow(images, settings)
