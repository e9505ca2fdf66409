"""`eed evaluate`."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import trees
from trees import put

from eedcli.learning.data import DataSplit
from eedcli.learning.evaluation import matrix

SMOKE = ("--preset", "smoke", "--model", "mini")
TREES = {"classify": trees.imagefolder, "segment": trees.camvid, "detect": trees.coco}


def results(eed, *arguments):
    return json.loads(eed("evaluate", *arguments, "--json").out)["results"]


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


COUNTING = """
import torch, weakref
made = []
class Model(torch.nn.Module):
    size = 8
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.rand(3, 3, generator=torch.manual_seed(len(made))))
        made.append(weakref.ref(self))
    def forward(self, images):
        open("alive", "a").write(str(sum(each() is not None for each in made)))
        return images.mul_(2).mean((2, 3)) @ self.weight
first = second = third = Model
"""


def test_models_share_the_decoding_and_are_freed(eed, monkeypatch):
    put(".", "counting.py", COUNTING)
    question = [*(f"py:counting:{name}" for name in ("first", "second", "third")), "--on"]
    question.append(trees.imagefolder("data"))
    read, decoded = DataSplit.read, []
    monkeypatch.setattr(DataSplit, "read", lambda *own: decoded.append(own[1]) or read(*own))
    together = results(eed, *question)
    assert sorted(decoded) == list(range(6))
    monkeypatch.setattr(matrix, "HOST_BYTES", 0)
    del sys.modules["counting"]
    assert results(eed, *question) == together
    assert Path("alive").read_text().endswith("321")
