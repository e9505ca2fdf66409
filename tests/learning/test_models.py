"""What models are given, and how their answers are read."""

import copy
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import timm
import torch
import trees
from PIL import Image
from timm.data import create_transform, resolve_data_config
from timm.models import PretrainedCfg
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights
from trees import put

from eedcli.learning.evaluation import models
from eedcli.learning.preprocessing import Preprocessing
from eedcli.learning.training import loop


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def results(eed, *arguments):
    return eed("evaluate", *arguments, "--json").records[0]["results"]


def module(*lines):
    return "\n    ".join(["import torch, types\nclass M(torch.nn.Module):", *lines, ""])


@pytest.mark.parametrize("mode", ["center", "squash", "border"])
@pytest.mark.parametrize("share", [0.875, 1.0, 1.15])
@pytest.mark.parametrize("size", [(40, 40), (48, 32)])
def test_inputs_equal_timms(monkeypatch, mode, share, size):
    config = PretrainedCfg(
        input_size=(3, *size), crop_mode=mode, crop_pct=share, mean=(0.2, 0.5, 1)
    )
    monkeypatch.setattr(models, "timm_config", lambda name: config)
    monkeypatch.setattr(models, "from_timm", lambda name, pretrained: torch.nn.Identity())
    model = models.open_model("timm:any")
    theirs = create_transform(**resolve_data_config(pretrained_cfg=config.to_dict()))
    for photo in (trees.photo("a", 61, 97), trees.photo("b", 90, 33)):
        batch, _ = model.task.collate([(model.preprocessing(photo), 0)])
        ours = model.load()(model.task.inputs(batch, torch.device("cpu")))
        torch.testing.assert_close(ours[0], theirs(Image.fromarray(photo)))


def test_preprocessings_are_values_that_say_what_they_do():
    used = Preprocessing(224, 0.875)
    used(trees.photo())
    assert len({used, Preprocessing([224, 224], 0.875), used.whole(), Preprocessing()}) == 2
    assert str(used) == "scaled to cover 256x256, centre cropped to 224x224, bilinear"
    assert str(used.whole()) == "squeezed to 224x224, bilinear"
    assert Preprocessing((48, 32))(trees.photo()).shape == (48, 32, 3)


@pytest.mark.parametrize(
    ("name", "sides", "whole"),
    [("cat", (224, 224), True), ("cat", (224, 256), False), ("tench", (224, 224), False)],
)
def test_only_stimuli_and_their_duplicates_are_shown_whole(eed, name, sides, whole):
    """The model is right if it sees the white frame, which a crop cuts off."""
    seen = "def forward(self, x): return torch.stack([x[:, 0, 0, 0], 1 - x[:, 0, 0, 0]], 1)"
    put(".", "m.py", module(f"classes, crop_share = ['{name}', 'dog'], 0.875", seen))
    for number, side in enumerate(sides):
        dark = trees.photo("", side - 16, side - 16) // 4
        framed = np.pad(dark, ((8, 8), (8, 8), (0, 0)), constant_values=255)
        put("data", f"{name}/{number}.png", framed)
    put("data", "dog/0.png", trees.photo("", 224, 224) // 4)
    eed("diffuse", "data", "soft", "--steps", 2)
    for result in results(eed, "py:m.py:M", "--on", "data", "soft"):
        assert result["mean"]["accuracy"] == pytest.approx(1 if whole else 1 / 3)


def detector(classes, labels, kind="detect"):
    found = {"boxes": trees.CARS, "labels": labels, "scores": [0.9, 0.8]}
    forward = f"def forward(self, x): return [{{k: torch.tensor(v) for k, v in {found}.items()}}]"
    put(".", "m.py", module(f"classes = {classes}", f"kind = {kind!r}" if kind else "", forward))
    return "py:m.py:M", "--on", trees.coco("data")


@pytest.mark.parametrize("kind", ["detect", None])
@pytest.mark.parametrize("first", [[], ["background"], ["__background__"], ["N/A"]])
def test_a_detectors_classes_may_begin_with_the_background(eed, first, kind):
    [result] = results(eed, *detector([*first, "person", "car"], [2, 2], kind))
    assert result["classes"] == ["person", "car"]
    assert result["mean"]["map"] == pytest.approx(1)


def test_torchvisions_classes_keep_their_places_after_gaps(eed):
    names = FasterRCNN_ResNet50_FPN_Weights.DEFAULT.meta["categories"].copy()
    names[3], names[90] = names[90], names[3]
    [result] = results(eed, *detector(names, [90, 90]))
    assert (len(result["classes"]), result["mean"]["map"]) == (80, pytest.approx(1))


@pytest.mark.parametrize(
    ("classes", "label"),
    [(["car", "person"], 0), (None, 0), (["background", "person", "car"], 3)],
)
def test_labels_without_a_name_are_refused(eed, classes, label):
    assert "count from 1" in eed("evaluate", *detector(classes, [label] * 2), status=2).err


@pytest.mark.parametrize("classes", ["", "classes = ['a', 'b']"])
@pytest.mark.parametrize("form", ["types.SimpleNamespace(logits=y)", "{'logits': y}", "{'out': y}"])
def test_logits_may_be_wrapped(eed, classes, form):
    answer = "    y = x.mean((2, 3))[:, :2] * 0 + torch.tensor([0, 1])"
    put(".", "m.py", module(classes, "def forward(self, x):", answer, f"    return {form}"))
    for key in ("a/0", "b/0", "b/1", "b/2"):
        put("data", f"{key}.png")
    [result] = results(eed, "py:m.py:M", "--on", "data", "--fgsm", 1)
    assert result["mean"]["accuracy"] == 3 / 4


def test_files_of_one_name_keep_their_own_neighbours(eed):
    forward = "def forward(self, x): return torch.eye(2)[[ANSWER] * len(x)]"
    for folder, answer in (("one", 0), ("two", 1)):
        put(folder, "nets/head.py", f"ANSWER = {answer}")
        put(folder, "m.py", f"from nets.head import ANSWER\n{module(forward)}")
    for key in ("a/0", "b/0", "b/1", "b/2"):
        put("data", f"{key}.png")
    found = results(eed, "py:one/m.py:M", "py:two/m.py:M", "--on", "data")
    assert [result["mean"]["accuracy"] for result in found] == [1 / 4, 3 / 4]


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("import not_installed", 1, "ModuleNotFoundError"),
        ("import sys\nsys.exit()", 2, "SystemExit"),
        ("def M():\n    open('absent.pt')", 2, "FileNotFoundError"),
        (module("def forward(self, x):", "    open('absent.pt')"), 4, "FileNotFoundError"),
    ],
)
@pytest.mark.parametrize("place", ["faulty", "faulty.py"])
def test_errors_in_a_users_code_keep_their_traceback(eed, code, line, cause, place):
    put(".", "faulty.py", code)
    sys.modules.pop("faulty", None)
    err = eed("evaluate", f"py:{place}:M", "--on", trees.imagefolder("data"), status=1).err
    assert f'faulty.py", line {line}' in err and cause in err


@pytest.mark.parametrize("name", ["absent:M", "absent.net:M", "absent.py:M", "m.py:N", "m.py"])
def test_a_mistyped_model_gets_a_sentence(eed, name):
    put(".", "m.py", module("pass"))
    err = eed("evaluate", f"py:{name}", "--on", trees.imagefolder("data"), status=2).err
    assert name in err and "Traceback" not in err


def test_synchronised_norms_keep_their_activations(monkeypatch):
    monkeypatch.setattr(loop, "DistributedDataParallel", lambda model, **options: model)
    plain, images = timm.create_model("efficientnet_b0", num_classes=3), torch.rand(4, 3, 64, 64)
    converted = loop._distributed(
        copy.deepcopy(plain), SimpleNamespace(device=torch.device("cuda"))
    )
    assert isinstance(converted.bn1, torch.nn.SyncBatchNorm)
    assert converted.state_dict().keys() == plain.state_dict().keys()
    torch.testing.assert_close(converted(images), plain(images))


@pytest.mark.parametrize(
    "switch",
    [
        "torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True",
        "torch.backends.fp32_precision = 'tf32'",
    ],
)
def test_tf32_is_off_whatever_a_users_code_asks(tmp_path, switch):
    """In a process of its own, since the switches are global. Only they can be seen on a CPU."""
    forward = (
        "def forward(self, x):",
        "    b = torch.backends",
        "    assert b.cudnn.conv.fp32_precision == b.cuda.matmul.fp32_precision == 'ieee'",
        "    assert not (b.cudnn.allow_tf32 or b.cuda.matmul.allow_tf32)",
        "    return torch.zeros(len(x), 3)",
    )
    path, data = put(tmp_path, "m.py", f"{module(*forward)}\n{switch}"), tmp_path / "data"
    command = "-m", "eedcli", "evaluate", f"py:{path}:M", "--on", trees.imagefolder(data)
    subprocess.run([sys.executable, *command], check=True)


def test_training_in_float32_turns_tf32_off(eed, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    put(".", "exact.yaml", json.dumps({"precision": "float32", "iterations": 1, "size": 32}))
    flags = "--model", "mini", "--preset", "exact.yaml", "--batch-size", 2
    eed("train", "classify", trees.imagefolder("data"), "--out", "run", *flags)
    assert not torch.backends.cudnn.allow_tf32
