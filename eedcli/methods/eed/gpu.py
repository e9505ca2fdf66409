"""The flow on a CUDA device. The time loop only launches kernels and never waits for one."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eedcli.errors import EedError
from eedcli.methods.eed import gpu_kernels as kernels
from eedcli.methods.eed.arithmetic import look_ahead, tensor_scale
from eedcli.methods.eed.gaussian import image_taps, tensor_taps
from eedcli.methods.eed.reference import ReferenceFlow
from eedcli.methods.eed.schedule import SWEEP, Sweeps
from eedcli.settings import Diffusion

MAX_GRID_IMAGES = 65_535
SELF_CHECK_TOLERANCE = 0.02


class GpuFlow:
    def __init__(self, images: Tensor, settings: Diffusion) -> None:
        count, self.channels, self.height, self.width = images.shape
        if count > MAX_GRID_IMAGES:
            raise EedError(f"A batch on a GPU may have at most {MAX_GRID_IMAGES:,} images.")
        self.u, self.previous = (images.clone(memory_format=torch.contiguous_format) for _ in "up")
        corners = count * (self.height + 1) * (self.width + 1)
        self.half_blurred, self.links = images.new_empty(3 * corners), images.new_empty(4 * corners)
        self.taps, self.tensor_taps = (
            torch.from_numpy(taps(settings)).to(images.device) for taps in (image_taps, tensor_taps)
        )
        self.scale, self.mix = tensor_scale(self.channels, settings.kappa), 1 - 2 * settings.alpha
        self.bounces = max(1, math.ceil(settings.kernel_size // 2 / min(self.height, self.width)))

    def _on(self, kernel: Any, *, corners: bool = False) -> Callable[..., None]:
        down = math.ceil((self.height + corners) / kernels.ROWS.value)
        across = math.ceil((self.width + corners) / kernels.COLUMNS.value)
        return kernel[down * across, len(self.u)]

    def advance(self, sweeps: Sweeps) -> None:
        stage, size = self._on(kernels.stage), (self.height, self.width)
        with torch.cuda.device(self.u.device) if self.u.is_cuda else nullcontext():
            for gain, momentum, lead, stages in sweeps.tolist():
                self._renew_links(lead)
                for _ in range(stages):
                    stage(self.u, self.previous, self.links, *size, gain, momentum, self.channels)
                    self.u, self.previous = self.previous, self.u

    def _renew_links(self, lead: float) -> None:
        """`links` holds the raw structure tensor in between, as the old weights are spent."""
        pixels, corners = (self.height, self.width), (self.height + 1, self.width + 1)
        half, links, channels = self.half_blurred, self.links, self.channels
        blur, tensor_blur = ((len(taps), self.bounces) for taps in (self.taps, self.tensor_taps))
        self._on(kernels.blur_down)(
            self.u, self.previous, half, self.taps, *pixels, lead, channels, *blur, lead != 0
        )
        self._on(kernels.structure, corners=True)(
            half, links, self.taps, *pixels, self.mix, channels, *blur
        )
        self._on(kernels.blur_down, corners=True)(
            links, links, half, self.tensor_taps, *corners, 0.0, 3, *tensor_blur, False
        )
        self._on(kernels.weights, corners=True)(
            half, links, self.tensor_taps, *corners, self.scale, self.mix, *tensor_blur
        )

    def read(self, lead: float) -> Tensor:
        return look_ahead(self.u, self.previous, lead)


def checked_flow(images: Tensor, settings: Diffusion) -> GpuFlow:
    self_check(images.device, images.shape[1], settings.model_copy(update={"steps": (1,)}))
    return GpuFlow(images, settings)


@cache
def self_check(device: torch.device, channels: int, settings: Diffusion) -> None:
    """A driver or compiler that gets the kernels wrong must not get to write pictures."""
    noise = np.random.default_rng(0).random((2, channels, 19, 37), np.float32)
    images = torch.from_numpy(noise) * 8 + torch.linspace(100, 104, 37)
    sweeps = np.array([(0.2, 0, 0, 1), (0.3, 0.5, 1.5, 2)], SWEEP)
    reference = ReferenceFlow(images, settings)
    reference.advance(sweeps)
    try:
        flow = GpuFlow(images.to(device), settings)
        flow.advance(sweeps)
        error = float((flow.read(0).cpu() - reference.read(0)).abs().max())
    except torch.OutOfMemoryError:
        raise
    except (
        Exception
    ) as failure:  # Triton, ptxas, the C compiler and the driver each have their own.
        raise EedError(f"The GPU kernel cannot run on {device}: {failure}. Use the CPU.") from None
    if not error <= SELF_CHECK_TOLERANCE:
        raise EedError(
            f"The GPU kernel gives wrong results on {device} (off by {error:.3g} grey levels). "
            "Use --device cpu, and please report the card and the torch and Triton versions."
        )
