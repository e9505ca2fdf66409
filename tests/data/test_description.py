"""`eed inspect`, and descriptions in every command."""

import json
from pathlib import Path

import numpy as np
import pytest
import trees
import yaml
from PIL import Image
from trees import BOX, block, pixels, put

SMOKE = ("--preset", "smoke", "--model", "mini")
DESCRIPTION = """
photographs: "{split}/images/{id}_*.tif"
masks: "{split}/manual/{id}_first.gif"
classes: {0: background, 255: vessel}
"""


def retinas(root):
    """With two masks for each, and palettes that differ from file to file."""
    for number, split in enumerate(["training"] * 2 + ["test"] * 2):
        mask = Image.fromarray(block(number % 2, 1 - number % 2))
        mask.putpalette([0, 0, 0, 255, 255, 255][:: 1 if number % 2 else -1])
        put(root, f"{split}/images/{number}_{split}.tif")
        put(root, f"{split}/manual/{number:02}_first.gif", mask)
        put(root, f"{split}/mask/{number}_{split}_mask.gif", block(0, 255))
    return put(".", "retinas.yaml", DESCRIPTION)


@pytest.mark.parametrize("format", ["same", "png"])
def test_a_duplicate_remembers_its_description(eed, inspected, crops, format):
    described = retinas("src")
    assert "several masks" in inspected()["doubts"][0]
    eed("diffuse", "src", "dst", "--steps", 2, "--layout", described, "--format", format)
    described.unlink()
    eed("shuffle", "dst", "shuffled")
    for data in ("dst", "shuffled"):
        found = inspected(data)
        assert (found["splits"], found["classes"]) == (
            {"train": 2, "test": 2},
            ["background", "vessel"],
        )
    assert crops("dst") == [("test", "vessel", BOX)] * 2 + [("train", "vessel", BOX)] * 2
    eed("verify", "dst")


def test_every_command_takes_the_same_flags(eed):
    flags = ("--layout", retinas("src"), "--keep", "extra", "--white-level", 4095)
    put("src", "extra/x.png", block(9))
    eed("preview", "src", "--out", "sheet.png", "--steps", 2, "--contours", *flags)
    eed("train", "texture", "src", "--out", "texture", "--preset", "smoke", *flags)
    eed("train", "segment", "src", "--out", "run", *SMOKE, *flags)
    [result] = eed("evaluate", "run", "--on", "src", *flags, "--json").records[0]["results"]
    assert (result["split"], result["samples"]) == ("test", 2)
    study = {
        "task": "segment",
        "datasets": {"d": {}},
        "duplicates": {"soft": {"from": "d", "command": "diffuse", "settings": {"steps": 2}}},
        "models": {"m": {"data": "soft"}},
        "evaluate": {"data": ["d", "soft"]},
    }
    path = put(".", "study.yaml", yaml.safe_dump(study))
    eed("train", "study", path, "--data", "d=src", "--out", "study", "--smoke", *flags)
    flags[1].unlink()
    assert eed("evaluate", "study", "--json").records[0]["results"][1]["samples"] == 2


@pytest.mark.parametrize(
    "tree",
    dict.fromkeys([*trees.SEGMENTED, *trees.BOXED, trees.imagefolder, trees.stl10]),
    ids=lambda tree: tree.__name__,
)
def test_the_printed_description_reads_the_same(eed, inspected, tree):
    flags = (tree("src"), "--layout", "carla-0.9.14")
    before = inspected(*flags, "--out", "sheet.png")
    path = put(".", "printed.yaml", eed("inspect", *flags, "--yaml").out)
    assert before["splits"]
    assert inspected("src", "--layout", path)["targets"] == before["targets"]


def test_the_report_and_its_sheet(eed):
    put(trees.yolo("src"), "notes.pdf", b"x")
    put("src", "labels/val/10.txt", "7 .5 .5 .1 .1")
    printed = " ".join(eed("inspect", "src", "--out", "sheet.png").out.split())
    for part in ("(yolo)", "train 2 0", "no 0 car 6", "val/10.txt: not a YOLO label", "notes.pdf"):
        assert part in printed
    drawn = (pixels("sheet.png") == (102, 132, 204)).all(2)
    assert 1000 < np.count_nonzero(drawn) < drawn.size / 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photograph: x", "unknown key"),
        ("photographs: {split}/x", "not valid YAML"),
        ("photographs: {split}", "in quotes"),
        ("photographs: nothing/*", "match no image"),
        ("masks: nothing/*", "match no image"),
        ("classes: [no, yes]", "quotes"),
        ("classes: {red: car}", "values or colours"),
        ("splits: {train: nothing.txt}", "matches nothing"),
        ("version: 2", "version"),
    ],
)
def test_mistakes(eed, text, message):
    flags = ("--layout", put(".", "d.yaml", text))
    assert message in eed("crop-classes", trees.masks("src"), "dst", *flags, status=2).err


def test_skip_bad_leaves_out_damaged_photographs(eed):
    path = trees.imagefolder("src", count=3) / "train/cat/0.JPEG"
    path.write_bytes(path.read_bytes()[:900])
    eed("diffuse", "src", "dst", "--steps", 1, status=1)
    assert "--skip-bad" in eed("train", "classify", "dst", "--out", "x", status=1).err
    for data in ("src", "dst"):
        done = eed("train", "classify", data, "--out", f"run-{data}", *SMOKE, "--skip-bad")
        assert "8 samples of train, 1 skipped" in done.err
    runs = [json.loads(Path(f"run-{data}/run.json").read_text())["run"] for data in ("src", "dst")]
    assert runs[0]["data"][0]["samples"] == runs[1]["data"][0]["samples"]
