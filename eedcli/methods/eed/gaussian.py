"""The blur that every implementation uses."""

import numpy as np
from numpy.typing import NDArray

from eedcli.settings import Diffusion


def image_taps(settings: Diffusion) -> NDArray[np.float32]:
    """The Gaussian cut to `kernel_size` taps and normalised to sum 1."""
    offsets = np.arange(settings.kernel_size) - settings.kernel_size // 2
    taps = np.exp(-0.5 * (offsets / settings.sigma) ** 2)
    taps[taps < 1e-20] = 0  # Denormal numbers are slow.
    return np.asarray(taps / taps.sum(), np.float32)


def tensor_taps(settings: Diffusion) -> NDArray[np.float32]:
    """Classic EED is the same scheme with a blur of one tap on the tensor."""
    return image_taps(settings) if settings.orientation_smoothing else np.ones(1, np.float32)
