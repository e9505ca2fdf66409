"""What may be trained on and scored."""

import json
from pathlib import Path

import pytest
import trees
from trees import put

SMOKE = ("--preset", "smoke", "--model", "mini")
TREES = {"classify": trees.imagefolder, "segment": trees.camvid, "detect": trees.coco}


def results(eed, *arguments):
    return json.loads(eed("evaluate", *arguments, "--json").out)["results"]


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
