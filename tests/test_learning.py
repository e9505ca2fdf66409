"""`eed train` and `eed evaluate`."""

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
from eedcli.learning import loop
from eedcli.learning.labelled import Reading, Source
from eedcli.learning.models import detectors, segmenters
from eedcli.learning.optimizers import make_optimizer
from eedcli.learning.supervised import Recipe, SupervisedCourse
from eedcli.learning.tasks import TASKS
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
    mix = [(Source(Path("dark"), Reading()), 8), (Source(Path("bright"), Reading()), 2)]
    training, rng = presets.load(Training, size=9), np.random.default_rng(0)
    lesson = SupervisedCourse("classify", mix, Recipe("mini")).lesson(training)
    drawn = Counter(int(lesson.example(0, rng)[0].mean()) for _ in range(1000))
    assert drawn[40] == pytest.approx(800, abs=40)
    lesson = SupervisedCourse("classify", mix, Recipe("mini", texturize=0.25)).lesson(training)
    assert lesson.example(0, rng)[0].std() > 5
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
from eedcli.learning import course
fit = course.fit
def fit_and_save(lesson, *rest):
    fit(lesson, *rest)
    torch.save(list(lesson.model.parameters()), f"rank{os.environ['RANK']}.pt")
course.fit = fit_and_save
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


def test_seeds_share_a_row_and_cues_are_decomposed(eed):
    trees.imagefolder("data", count=4)
    eed("diffuse", "data", "diffused", "--steps", 9)
    eed("shuffle", "data", "shuffled")
    for run, data, seed in (("a", "data", 0), ("b", "data", 1), ("c", "diffused", 0)):
        eed("train", "classify", data, "--out", run, "--seed", seed, *SMOKE)
    found = json.loads(
        eed("evaluate", "a", "b", "c", "--on", "data", "diffused", "shuffled", "--json").out
    )
    assert [len(cell["runs"]) for cell in found["results"]] == [2, 2, 2, 1, 1, 1]
    first = found["results"][0]
    assert first["mean"]["accuracy"] == pytest.approx(
        np.mean([run["accuracy"] for run in first["runs"]])
    )
    assert found["cue_decomposition"].keys() == {"mini on data", "mini on diffused"}
    assert "±" in eed("evaluate", "a", "b", "--on", "data").out


def test_class_sets_carry_a_model_to_another_dataset(eed):
    eed("train", "segment", trees.gta5("gta"), "--out", "own", *SMOKE)
    eed("train", "segment", "gta", "--out", "common", *SMOKE, "--classes", "common14")
    assert "pavement" in eed("evaluate", "own", "--on", trees.camvid("camvid"), status=2).err
    for arguments in (["common"], ["own", "--classes", "common14"]):
        [result] = results(eed, *arguments, "--on", "camvid")
        assert {"road", "sky", "car"} <= set(result["classes"])
    assert (
        "fence"
        in eed("evaluate", "common", "--on", "camvid", "--classes", "cityscapes19", status=2).err
    )


IMAGENET_MODEL = """
import torch
class Fixed(torch.nn.Module):
    def forward(self, images):
        chances = torch.full((len(images), 1000), 1e-6)
        chances[:, [999, 281, 404, 0, 217]] = torch.tensor([0.5, 0.2, 0.1, 0.01, 0.02])
        return chances.log()
"""


def test_imagenet_models(eed):
    """281 is one of six cats, and 404 the only airplane. 0 and 217 are a tench and a springer."""
    put(".", "fixed.py", IMAGENET_MODEL)
    for key in (
        "cat/cat1-airplane2",
        "cat/cat2-airplane1",
        "airplane/airplane1-cat1",
        "cat/cat3-cat1",
    ):
        put("cues", f"{key}.png")
    for pooling, bias in (("mean", 1 / 3), ("max", 2 / 3)):
        [result] = results(eed, "py:fixed:Fixed", "--on", "cues", "--pooling", pooling)
        assert result["mean"]["shape_bias"] == pytest.approx(bias)
    for key in ("n01440764/a", "n02102040/a", "n02102040/b", "n02102040/c"):
        put("subset", f"{key}.JPEG")
    assert results(eed, "py:fixed:Fixed", "--on", "subset")[0]["mean"]["accuracy"] == 3 / 4
    for key in ("999/b", *(f"{number}/a" for number in range(1000))):
        put("numbered", f"{key}.png", trees.photo("", 4, 4))
    assert results(eed, "py:fixed:Fixed", "--on", "numbered")[0]["mean"]["accuracy"] == 2 / 1001
    shutil.rmtree("numbered/5")
    eed("evaluate", "py:fixed:Fixed", "--on", "numbered", status=2)
    assert (
        "with_mask"
        in eed("evaluate", "py:fixed:Fixed", "--on", trees.imagefolder("x"), status=2).err
    )


def test_bad_data_gets_an_error_and_no_number(eed):
    eed("train", "segment", trees.camvid("good"), "--out", "run", *SMOKE)
    key = "valannot/0001TP_10.png"
    faults = {
        "no label 40": lambda data: put(data, key, trees.scene(0, 3, 40)),
        "95x64": lambda data: put(data, key, trees.scene(0, 3, 8)[:, 1:]),
        "it has no label": lambda data: (data / key).unlink(),
    }
    for number, (message, spoil) in enumerate(faults.items()):
        spoil(data := trees.camvid(f"bad{number}"))
        error = eed("evaluate", "run", "--on", data, status=1).err
        assert message in error
        assert "0001TP_10.png" in error
    assert results(eed, "run", "--on", data, "--skip-bad")[0]["skipped"] == 1
    eed("diffuse", "good", "half", "--steps", 1, "--shard", "0/2")
    assert "incomplete" in eed("evaluate", "run", "--on", "half", status=1).err
    assert "incomplete" in eed("train", "segment", "half", "--out", "x", status=1).err
    assert "masks" in eed("evaluate", "run", "--on", trees.imagefolder("folders"), status=2).err
    error = eed(
        "train",
        "segment",
        "good",
        "--out",
        "y",
        *SMOKE,
        "--learning-rate",
        1e30,
        "--iterations",
        5,
        status=1,
    ).err
    assert "diverged" in error
    assert not Path("y/weights.safetensors").exists()
    eed("evaluate", "run", "--on", "good", "--out", "folders", status=2)
    for path in trees.cityscapes("dummy").rglob("*labelIds.png"):
        put(".", str(path), trees.block(3, 1))
    assert "dummy labels" in eed("train", "segment", "dummy", "--out", "z", status=2).err


def test_own_masks_are_not_read_as_another_datasets(eed):
    for name in ("a", "b"):
        put("own", f"images/{name}.png")
        put("own", f"labels/{name}.png", trees.scene(0, 7, 8))
        put("numbered", f"images/0000{ord(name) % 10}.png")
        put("numbered", f"labels/0000{ord(name) % 10}.png", trees.scene(0, 7, 8))
    assert "3 classes" in eed("train", "segment", "own", "--out", "run", *SMOKE).err
    assert "--layout masks" in eed("train", "segment", "numbered", "--out", "x", status=2).err


@pytest.mark.parametrize(
    ("kind", "tree", "moves"),
    [
        (
            "segment",
            trees.cityscapes,
            {f: f"{f}_trainvaltest/{f}" for f in ("gtFine", "leftImg8bit")},
        ),
        ("detect", trees.coco, {f: f"images/{f}" for f in ("train2017", "val2017")}),
        ("classify", trees.imagefolder, {"train": "wrapper/all", "val": "../gone"}),
    ],
)
def test_as_people_unpack_them(eed, kind, tree, moves):
    data = tree("data")
    for old, new in moves.items():
        (data / new).parent.mkdir(exist_ok=True)
        (data / old).rename(data / new)
    eed("train", kind, data, "--out", "run", *SMOKE)
    assert Path("run/weights.safetensors").exists()
