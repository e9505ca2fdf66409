"""`eed train`."""

import itertools
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import trees
from PIL import Image
from trees import put

from eedcli import presets
from eedcli.learning.data import DataFolder, DataOptions
from eedcli.learning.models import detectors, segmenters
from eedcli.learning.tasks import TASKS
from eedcli.learning.training import loop
from eedcli.learning.training.optimizers import make_optimizer
from eedcli.learning.training.supervised import ModelOptions, SupervisedJob
from eedcli.settings import Training

SMOKE = ("--preset", "smoke", "--model", "mini")
TREES = {"classify": trees.imagefolder, "segment": trees.camvid, "detect": trees.coco}


def results(eed, *arguments):
    return json.loads(eed("evaluate", *arguments, "--json").out)["results"]


def weights(run):
    return Path(run, "weights.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("kind", "model"),
    [("classify", name) for name in ("resnet34", "test_vit", "mini")]
    + [("segment", name) for name in segmenters.MODELS]
    + [("detect", name) for name in detectors.MODELS],
)
def test_every_model_trains_saves_reloads_and_evaluates(eed, kind, model):
    data = TREES[kind]("data")
    for path in sorted(data.glob("val*/*[0-9]1.*")):  # One held-out image is enough.
        path.unlink()
    small = ["--size", 32, "--batch-size", TASKS[kind].smallest_batch]
    eed("train", kind, data, "--out", "run", "--preset", "smoke", "--model", model, *small)
    assert {path.name for path in Path("run").iterdir()} == {
        "run.json",
        "weights.safetensors",
        "log.csv",
        "samples.npz",
        "loss.png",
    }
    [result] = results(eed, "run", "--on", data)
    assert result["split"] == "val"
    assert 0 <= result["mean"][TASKS[kind].headline] <= 1
    shutil.rmtree("run")


@pytest.mark.parametrize(
    ("kind", "tree"),
    [("segment", tree) for tree in trees.SEGMENTED]
    + [("detect", tree) for tree in trees.BOXED]
    + [("classify", trees.stl10)],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_every_layout(eed, kind, tree):
    flags = ("--layout", "carla-0.9.14")
    eed("train", kind, tree("data"), "--out", "run", *SMOKE, *flags)
    if tree in (trees.gta5, trees.synthia, trees.kitti, trees.vkitti2):
        assert "very samples" in eed("evaluate", "run", "--on", "data", status=2).err
        flags += ("--split", "train" if tree is trees.kitti else "all")
    assert results(eed, "run", "--on", "data", *flags)[0]["samples"] == (
        9 if tree is trees.stl10 else 2
    )


def test_a_segmenter_learns(eed):
    data = trees.camvid("data")
    for path in [*data.glob("train/*"), *data.glob("val/*")]:
        put(".", str(path), trees.photo(path.name) // 4 + trees.scene(190, 0, 90)[..., None])
    put(
        ".",
        "own.yaml",
        "optimizer: adamw\nlearning_rate: 0.01\nsize: 64\nscale: [0.9, 1.1]\nbatch_size: 2",
    )
    eed(
        "train",
        "segment",
        data,
        "--out",
        "run",
        "--preset",
        "own.yaml",
        "--model",
        "mini",
        "--iterations",
        60,
    )
    [result] = results(eed, "run", "--on", data, "--fgsm", "0,64", "--segments", "--out", "report")
    assert result["mean"]["pixel_accuracy"] > 0.9
    assert (
        result["mean"]["fgsm_relative/targeted/0"]
        == 1
        > result["mean"]["fgsm_relative/untargeted/64"]
    )
    written = {path.name for path in Path("report").iterdir()}
    assert written >= {"results.json", "results.csv", "segments.csv", "fgsm.png", "predictions.png"}


@pytest.mark.parametrize("seed", range(6))
def test_labels_follow_the_augmentation(seed):
    training = presets.load(Training, "segment", size=48)
    mask, rng = trees.scene(0, 1, 2, np.int16), np.random.default_rng(seed)
    image = Image.fromarray((mask * 100).astype(np.uint8)).convert("RGB")
    pixels, moved = TASKS["segment"].augment(image, mask, training, rng)
    assert (np.rint(pixels[..., 0] / 100) == moved)[moved >= 0].mean() > 0.95
    boxes = np.array([[*trees.CARS[0], 0, 0, 0], [0, 0, 9, 9, 0, 1, 0]], float)
    pixels, [box] = TASKS["detect"].augment(image, boxes, training, rng)
    x0, y0, x1, y1 = box[:4].astype(int)
    assert (pixels[y0:y1, x0:x1] == 200).all()


def test_mixing_and_texturizing(eed):
    for value, name in ((40, "dark"), (200, "bright")):
        for path in trees.imagefolder(name, "ab", 1).rglob("*.JPEG"):
            put(".", str(path), np.full((9, 9, 3), value, np.uint8))
    mix = [
        (DataFolder(Path("dark"), DataOptions()), 8),
        (DataFolder(Path("bright"), DataOptions()), 2),
    ]
    training, rng = presets.load(Training, size=9), np.random.default_rng(0)
    module = SupervisedJob("classify", mix, ModelOptions("mini")).build(training)
    drawn = Counter(int(module.example(0, rng)[0].mean()) for _ in range(1000))
    assert drawn[40] == pytest.approx(800, abs=40)
    module = SupervisedJob("classify", mix, ModelOptions("mini", texturize=0.25)).build(training)
    assert module.example(0, rng)[0].std() > 5
    eed("train", "classify", "dark=0.8", "bright=0.2", "--out", "run", *SMOKE)
    assert "weight" in eed("train", "classify", "dark=0.8", "bright", "--out", "x", status=2).err


@pytest.mark.parametrize("kind", [*TREES, "adain"])
def test_a_killed_run_ends_as_an_unbroken_one(eed, kind, adain, monkeypatch):
    if kind == "adain":
        own = (trees.flat("data"), *adain, "--styles", "data", "--size", 32, "--batch-size", 4)
    else:
        own = (TREES[kind]("data"), *SMOKE, "--texturize", 0.1)
    flags = ("train", kind, *own, "--iterations", 5)
    eed(*flags, "--out", "unbroken")
    rate = loop.learning_rate

    def die_in_step_3(training, step, steps):
        return sys.exit(137) if step == 3 else rate(training, step, steps)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "learning_rate", die_in_step_3)
        eed(*flags, "--out", "run", status=137)
    assert len(Path("run/log.csv").read_text().splitlines()) == 4
    eed(*flags, "--out", "run")
    assert weights("run") == weights("unbroken")
    assert "already trained" in eed(*flags, "--out", "run").out
    assert "seed 0, not 1" in eed(*flags, "--out", "run", "--seed", 1, status=2).err


def test_muon_takes_an_orthogonal_step_in_a_kernel():
    torch.manual_seed(0)
    model = torch.nn.Conv2d(4, 8, 3).to(memory_format=torch.channels_last)
    before = [parameter.detach().clone() for parameter in model.parameters()]
    optimizer = make_optimizer(model, presets.load(Training, "adain", weight_decay=0))
    (model(torch.randn(9, 4, 7, 7)).square() * torch.arange(1, 9)[:, None, None]).sum().backward()
    optimizer.step()
    kernel, bias = (p.detach() - old for p, old in zip(model.parameters(), before, strict=True))
    assert (kernel * model.weight.grad).sum() < 0
    assert torch.linalg.cond(kernel.flatten(1)) < 2
    assert torch.linalg.cond(model.weight.grad.flatten(1)) > 5
    assert torch.equal(bias.sign(), -model.bias.grad.sign())


RANK = """
import os, sys, torch
from eedcli.cli.main import eed
from eedcli.learning.training import job
fit = job.fit
def fit_and_save(module, *rest):
    fit(module, *rest)
    torch.save(list(module.model.parameters()), f"rank{os.environ['RANK']}.pt")
job.fit = fit_and_save
eed(sys.argv[1].split())
"""


def test_two_processes(eed, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    trees.cityscapes("data", count=3)
    put(".", "rank.py", RANK)
    question = "run --on data --fgsm 4 --segments"
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--local-addr=127.0.0.1", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    for command in (
        f"train segment data --out run {' '.join(SMOKE)}",
        f"evaluate {question} --out two",
    ):
        done = subprocess.run(
            [*launch, "rank.py", command], capture_output=True, text=True, timeout=240
        )
        assert done.returncode == 0, done.stderr
    assert all(map(torch.equal, torch.load("rank0.pt"), torch.load("rank1.pt")))
    eed("evaluate", *question.split(), "--out", "one", "--workers", 1)
    for name in ("results.json", "segments.csv"):
        assert Path("one", name).read_text() == Path("two", name).read_text()


def test_a_classifier_learns(eed):
    for split, name, i in itertools.product(("train", "val"), range(3), range(4)):
        tinted = trees.photo(f"{split}{name}{i}") // 2
        tinted[..., name] += 120
        put("data", f"{split}/{name}/{i}.png", tinted)
    own = put(".", "own.yaml", "optimizer: adamw\nlearning_rate: 0.01\nsize: 32\nbatch_size: 12")
    assert learned(eed, "classify", own, 60)["accuracy"] > 0.9


def learned(eed, kind, preset, steps):
    schedule = ("--preset", preset, "--iterations", steps)
    eed("train", kind, "data", "--out", "run", "--model", "mini", *schedule)
    return results(eed, "run", "--on", "data")[0]["mean"]


def test_a_detector_learns(eed):
    for split, i in itertools.product(("train", "val"), range(4)):
        picture, left = trees.photo(f"{split}{i}") // 8, 8 + 12 * i
        picture[12:48, left : left + 36] = 255
        put("data", f"images/{split}/{i}.png", picture)
        put(
            "data", f"labels/{split}/{i}.txt", f"0 {(left + 18) / 96} {30 / 64} {36 / 96} {36 / 64}"
        )
    own = put(
        ".",
        "own.yaml",
        "optimizer: adamw\nlearning_rate: 0.003\nsize: 64\nbatch_size: 2\nscale: [1, 1]",
    )
    assert learned(eed, "detect", own, 80)["map_50"] > 0.8
