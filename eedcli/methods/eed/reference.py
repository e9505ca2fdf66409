"""The scheme as the mathematics states it: the oracle of the kernels, and the path for torch
devices that have no kernel.

Images are N x C x H x W on the scale 0 to 255. Differences and tensors live on the
(H + 1) x (W + 1) pixel corners.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from eedcli.methods.eed.arithmetic import look_ahead
from eedcli.methods.eed.gaussian import image_taps, tensor_taps
from eedcli.methods.eed.schedule import Sweeps
from eedcli.settings import Diffusion


def mirror(u: Tensor, reach: int) -> Tensor:
    """Pad as `c b a | a b c`, again and again if the image is smaller than `reach`."""
    for axis in (-2, -1):
        missing = reach
        while missing:
            n = min(missing, u.shape[axis])
            u = torch.cat(
                [u.narrow(axis, 0, n).flip(axis), u, u.narrow(axis, -n, n).flip(axis)], axis
            )
            missing -= n
    return u


def blur(u: Tensor, taps: Sequence[float]) -> Tensor:
    height, width = u.shape[-2:]
    u = mirror(u, len(taps) // 2)
    u = sum((tap * u[..., i : i + height, :] for i, tap in enumerate(taps)), u.new_zeros(()))
    return sum((tap * u[..., i : i + width] for i, tap in enumerate(taps)), u.new_zeros(()))


def quadrants(u: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Upper left, upper right, lower left and lower right of every 2 x 2 block."""
    return u[..., :-1, :-1], u[..., :-1, 1:], u[..., 1:, :-1], u[..., 1:, 1:]


def differences(u: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    p, q, r, s = quadrants(mirror(u, 1))
    return ((q - p) + (s - r)) / 2, ((r - p) + (s - q)) / 2, (p - q) + (s - r)


class Scheme:
    def __init__(self, settings: Diffusion) -> None:
        self.kappa, self.alpha, self.tau = settings.kappa, settings.alpha, settings.tau
        self.image_taps = image_taps(settings).tolist()
        self.tensor_taps = tensor_taps(settings).tolist()

    def tensor(self, u: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A, B, C of the diffusion tensor [[A, B], [B, C]]."""
        gx, gy, m = differences(blur(u, self.image_taps))
        w = (1 - 2 * self.alpha) * m**2 / 4
        a, b, c = (
            # A grey image counts as three equal channels.
            blur(entry.sum(1, keepdim=True) * (3 / u.shape[1]), self.tensor_taps)
            for entry in (gx**2 + w, gx * gy, gy**2 + w)
        )
        d = torch.sqrt(4 * b**2 + (a - c) ** 2)
        g1, g2 = (torch.rsqrt(1 + (li / 2 / self.kappa) ** 2) for li in (a + c - d, a + c + d))
        h = torch.where(d > 0, (g2 - g1) / d, 0)
        return (g1 + g2 + h * (a - c)) / 2, h * b, (g1 + g2 - h * (a - c)) / 2

    def operator(self, u: Tensor, A: Tensor, B: Tensor, C: Tensor) -> Tensor:
        """L(u), twice the usual div(D grad u)."""
        gx, gy, m = differences(u)
        fx, fy, fm = A * gx + B * gy, B * gx + C * gy, (1 - 2 * self.alpha) * (A + C) * m / 2
        x, y, mixed = quadrants(fx), quadrants(fy), quadrants(fm)
        signs = ((1, 1), (-1, 1), (1, -1), (-1, -1))
        terms = (sx * x[i] + sy * y[i] + sx * sy * mixed[i] for i, (sx, sy) in enumerate(signs))
        return -sum(terms, u.new_zeros(()))

    def step(self, u: Tensor) -> Tensor:
        return u + self.tau * self.operator(u, *self.tensor(u))


class ReferenceFlow:
    def __init__(self, images: Tensor, settings: Diffusion) -> None:
        self.scheme = Scheme(settings)
        self.u = self.previous = images

    def advance(self, sweeps: Sweeps) -> None:
        for gain, momentum, lead, stages in sweeps.tolist():
            tensor = self.scheme.tensor(self.read(lead))
            for _ in range(stages):
                change = gain * self.scheme.operator(self.u, *tensor)
                self.u, self.previous = self.read(momentum) + change, self.u

    def read(self, lead: float) -> Tensor:
        return look_ahead(self.u, self.previous, lead)
