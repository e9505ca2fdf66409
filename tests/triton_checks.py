"""Run as a script by test_gpu.py, since TRITON_INTERPRET is read once, at import."""

import sys
from unittest import mock

import numpy as np
import torch

from eedcli import presets
from eedcli.errors import EedError
from eedcli.methods.eed import gpu, gpu_kernels
from eedcli.methods.eed.reference import ReferenceFlow
from eedcli.methods.eed.schedule import SWEEP
from eedcli.settings import Diffusion

SWEEPS = np.array([(0.2, 0, 0, 1), (0.35, 0.6, 1.2, 3)], SWEEP)
CASES = [
    ((2, 3, 5, 33), {"kernel_size": 3}),
    ((1, 1, 8, 7), {"kappa": 0.1}),
    ((1, 1, 1, 1), {}),
    ((1, 1, 2, 3), {"kernel_size": 7, "sigma": 4}),
    ((1, 1, 9, 1), {"orientation_smoothing": False}),
    ((1, 1, 7, 31), {"kernel_size": 1}),
]


def agrees_with_reference(device):
    for shape, overrides in CASES:
        settings = presets.load(Diffusion, **overrides)
        images = torch.rand(shape, generator=torch.Generator().manual_seed(0)) * 6 + 100
        flows = gpu.GpuFlow(images.to(device), settings), ReferenceFlow(images, settings)
        for flow in flows:
            flow.advance(SWEEPS)
        torch.testing.assert_close(flows[0].read(0.5).cpu(), flows[1].read(0.5), atol=1e-3, rtol=0)
        assert shape[2:] == (1, 1) or (flows[1].read(0) - images).abs().max() > 0.1


def interpret():
    agrees_with_reference("cpu")
    cpu, settings = torch.device("cpu"), presets.load(Diffusion, kernel_size=1)
    gpu.self_check(cpu, 1, settings)
    with mock.patch.object(gpu, "tensor_scale", lambda *_: 1.0):
        try:
            gpu.self_check(cpu, 3, settings)
        except EedError as error:
            assert "wrong results" in str(error)
        else:
            raise AssertionError("the self-check passed a wrong kernel")


def compile_for_cards():
    """Compile exactly the launches that a flow makes."""
    import triton
    from triton.backends.compiler import GPUTarget

    launches = {}

    def record(self, kernel, corners=False):
        def launch(*arguments):
            kinds = {torch.Tensor: "*fp32", float: "fp32", int: "i32"}
            pairs = list(zip(kernel.params, arguments, strict=True))
            constants = {p.name: value for p, value in pairs if p.is_constexpr}
            types = {p.name: "constexpr" if p.is_constexpr else kinds[type(v)] for p, v in pairs}
            launches[kernel, str(constants)] = triton.compiler.ASTSource(kernel, types, constants)

        return launch

    with mock.patch.object(gpu.GpuFlow, "_on", record):
        gpu.GpuFlow(torch.zeros(1, 3, 16, 16), presets.load(Diffusion)).advance(SWEEPS)
    assert {kernel for kernel, _ in launches} >= {gpu_kernels.stage, gpu_kernels.weights}
    for source in launches.values():
        for capability in (80, 90):
            compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32))
            assert compiled.asm["cubin"]
            assert ".f64" not in compiled.asm["ptx"]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
