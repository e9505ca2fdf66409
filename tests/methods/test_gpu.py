"""The Triton path: interpreted and compiled anywhere, and run where there is a card."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
import trees
from solving import GOLDEN, planes, run

import eedcli
from eedcli import devices
from eedcli.errors import EedError

CHECKS = Path(__file__).parent.with_name("triton_checks.py")
needs_triton = pytest.mark.skipif(find_spec("triton") is None, reason="Triton is Linux only")


@needs_triton
@pytest.mark.parametrize(("check", "interpreted"), [("interpret", "1"), ("compile_for_cards", "0")])
def test_without_a_card(check, interpreted):
    environment = os.environ | {"TRITON_INTERPRET": interpreted}
    done = subprocess.run([sys.executable, CHECKS, check], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_unusable_gpu_is_reported(monkeypatch):
    def broken():
        raise RuntimeError("The NVIDIA driver on your system is too old.")

    monkeypatch.setattr(devices, "gpu_present", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", broken)
    with pytest.raises(EedError, match=r"too old.*--device cpu"):
        devices.choose("auto")
    assert devices.choose("cpu") == ["cpu"]


@pytest.mark.parametrize(
    ("tasks", "local_id", "expected"), [(1, 0, [0, 1, 2, 3]), (2, 1, [1, 3]), (8, 6, [2])]
)
def test_cards_follow_the_allocation(monkeypatch, tasks, local_id, expected):
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", str(tasks))
    monkeypatch.setenv("SLURM_LOCALID", str(local_id))
    assert devices.choose("cuda") == [f"cuda:{index}" for index in expected]


def test_batches_share_devices_and_shrink_when_memory_runs_out(eed, monkeypatch):
    """With torch's CPU under two names, standing in for two small cards."""
    from eedcli.operations.diffuse import Diffuse

    calls, original = [], Diffuse.__call__

    def limited(self, batch, context):
        calls.append((len(batch), context.device))
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return original(self, batch, context)

    trees.put(trees.flat("src", 23, side=16), "other.png")
    eed("diffuse", "src", "plain", "--steps", 3)
    monkeypatch.setattr("eedcli.pipeline.execute.choose", lambda name: ["cpu:0", "cpu:1"])
    monkeypatch.setattr(Diffuse, "__call__", limited)
    eed("diffuse", "src", "batched", "--steps", 3, "--workers", 2)
    assert max(calls)[0] > 2
    assert {device for _, device in calls} == {"cpu:0", "cpu:1"}
    for key in trees.contents("src"):
        assert (
            np.abs(trees.pixels(f"plain/{key}") - trees.pixels(f"batched/{key}").astype(int)).max()
            <= 1
        )


@pytest.mark.gpu
class TestOnCard:
    def test_kernels(self):
        import triton_checks

        triton_checks.agrees_with_reference("cuda")

    @pytest.mark.parametrize("name", ["astronaut", "camera"])
    @pytest.mark.parametrize("preset", ["mild", "strong"])
    def test_both_solvers(self, name, preset):
        golden = np.load(GOLDEN / f"{name}.npz")
        images = planes(golden["image"])
        [exact] = run(torch.from_numpy(images).cuda(), preset, solver="exact")
        assert np.abs(exact.cpu().numpy() - planes(golden[f"{preset}_5792"])).max() <= 0.02
        [fast] = run(torch.from_numpy(images).cuda().repeat(3, 1, 1, 1), preset)
        assert torch.equal(fast[0], fast[2])
        assert np.abs(fast[:1].cpu().numpy() - run(images, preset)[0]).max() <= 0.1

    def test_tensors_stay_on_the_card(self):
        image = torch.from_numpy(trees.photo()).permute(2, 0, 1).cuda()
        result = eedcli.diffuse(image, steps=100)
        assert (result.device, result.dtype) == (image.device, torch.uint8)

    @pytest.mark.parametrize("command", ["diffuse", "texturize", "stylize"])
    def test_commands_agree_with_the_cpu(self, eed, command, adain):
        trees.put(trees.flat("src", 9), "deep.png", trees.photo().astype(np.uint16) * 257)
        extra = ["--styles", "src", *adain] if command == "stylize" else []
        for device in ("cpu", "cuda"):
            eed(command, "src", device, "--device", device, *extra)
        for key in trees.contents("src"):
            assert (
                np.abs(trees.pixels(f"cpu/{key}").astype(int) - trees.pixels(f"cuda/{key}")).mean()
                < 1
            )

    @pytest.mark.parametrize(
        ("kind", "tree"),
        [("classify", trees.imagefolder), ("segment", trees.camvid), ("detect", trees.coco)],
    )
    def test_train_and_evaluate(self, eed, kind, tree):
        eed("train", kind, tree("data"), "--out", "run", "--preset", "smoke", "--device", "cuda")
        assert "(%)" in eed("evaluate", "run", "--on", "data", "--device", "cuda").out
