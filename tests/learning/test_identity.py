"""A number is given only for the data, labels and settings that it is shown with."""

import json
import os
import shutil
from pathlib import Path

import pytest
import trees
from trees import put

from eedcli.data.tree import File

SMOKE = ("--preset", "smoke", "--model", "mini")


def train(eed, data, out="run", *flags, kind="classify", status=0):
    return eed("train", kind, data, "--out", out, *SMOKE, *flags, status=status)


def scored(eed, *arguments):
    return eed("evaluate", *arguments, "--json").records[0]


def unsplit(root="data", count=4):
    for key in (f"{name}/{i}.png" for name in "ab" for i in range(count)):
        put(root, key, trees.photo(f"{root}/{key}"))
    return root


def move_a_box(split):
    path = Path(f"data/annotations/instances_{split}2017.json")
    path.write_text(path.read_text().replace("[8, 20,", "[9, 20,"))


def paint_a_mask(split):
    put(".", str(min(Path(f"data/{split}annot").iterdir())), trees.scene(0, 3, 9))


def swap_classes(split):
    for old, new in (("cat", "x"), ("mask", "cat"), ("x", "mask")):
        os.rename(f"data/{split}/{old}", f"data/{split}/{new}")


@pytest.mark.parametrize(
    ("kind", "tree", "edit"),
    [
        ("classify", trees.imagefolder, swap_classes),
        ("segment", trees.camvid, paint_a_mask),
        ("detect", trees.coco, move_a_box),
    ],
)
def test_a_run_knows_its_labels_and_nothing_else(eed, kind, tree, edit):
    train(eed, tree("data"), kind=kind)
    edit("val")
    shutil.copytree("data", "scratch", copy_function=shutil.copyfile)
    assert "already trained" in train(eed, "scratch", kind=kind).out
    edit("train")
    assert "other photographs, labels" in train(eed, "data", kind=kind, status=2).err


def test_a_photograph_of_the_same_size_and_time_is_another(eed):
    for name in "ab":
        put("data", f"{name}/0.bmp")
    train(eed, "data")
    before = os.stat("data/a/0.bmp")
    os.utime(put("data", "a/0.bmp", trees.photo("x")), ns=(0, before.st_mtime_ns))
    train(eed, "data", status=2)


def test_a_second_start_hashes_nothing_and_the_data_stay_clean(eed, monkeypatch):
    before = set(trees.camvid("data").rglob("*"))
    train(eed, "data", kind="segment")
    monkeypatch.delattr(File, "digest")
    train(eed, "data", "other", kind="segment")
    assert set(Path("data").rglob("*")) == before


def test_a_sample_is_known_in_its_duplicates(eed):
    train(eed, unsplit())
    eed("diffuse", "data", "soft", "--steps", 4, "--format", "png")
    eed("shuffle", "soft", "twice")
    shutil.copytree("data", "renamed")
    for path in list(Path("renamed").rglob("*.png")):
        path.rename(path.with_stem(f"x{path.stem}"))
    shutil.rmtree("soft")
    for data in ("twice", "renamed"):
        assert "trained on 8 of" in eed("evaluate", "run", "--on", data, status=2).err
    train(eed, "twice", "back")
    eed("evaluate", "back", "--on", "data", status=2)


def test_a_few_repeats_are_counted(eed):
    train(eed, unsplit())
    shutil.copy("data/a/0.png", f"{unsplit('other')}/a/9.png")
    [result] = scored(eed, "run", "--on", "other")["results"]
    assert (result["samples"], result["repeats"]) == (9, 1)
    assert result["schedule"].startswith("2 steps, batch 4")
    assert "squeezed" in result["preprocessing"]


def test_only_seeds_on_the_same_content_share_a_row(eed):
    train(eed, trees.imagefolder("data"), "a")
    train(eed, shutil.copytree("data", "copy"), "b", "--seed", 1)
    swap_classes("train")
    train(eed, "data", "c", "--seed", 2)
    found = scored(eed, "a", "b", "c", shutil.copytree("a", "again"), "--on", "data")["results"]
    assert [[run["source"] for run in row["runs"]] for row in found] == [
        ["a", "b"],
        ["c"],
        ["again"],
    ]


@pytest.mark.parametrize(
    "edit",
    [
        lambda: paint_a_mask("val"),
        lambda: put(".", str(min(Path("data/val").iterdir())), trees.photo("x")),
        lambda: [
            put("data", "val/0001TP_9.png"),
            put("data", "valannot/0001TP_9.png", trees.scene(0, 3, 8)),
        ],
    ],
)
def test_outdated_duplicates_are_refused_until_they_are_made_again(eed, edit):
    make = [("diffuse", trees.camvid("data"), "soft", "--steps", 4), ("shuffle", "soft", "twice")]
    for command in make:
        eed(*command)
    put("data", "README.md", "Not a label.")
    for path in Path("data").rglob("*"):
        path.touch()
    train(eed, "twice", kind="segment")
    edit()
    for command in make:
        assert "outdated" in eed("evaluate", "run", "--on", "twice", status=1).err
        eed(*command)
    eed("evaluate", "run", "--on", "twice")
    paint_a_mask("train")
    shutil.rmtree("data")
    os.mkdir("data")
    eed("evaluate", "run", "--on", "twice")


def test_leftovers_are_refused_until_they_are_deleted(eed):
    eed("diffuse", trees.imagefolder("data"), "soft", "--steps", 4)
    os.rename("data/val/cat/0.JPEG", "data/train/cat/9.JPEG")
    eed("diffuse", "data", "soft", "--steps", 4, status=1)
    assert "soft/val/cat/0.JPEG" in train(eed, "soft", status=1).err
    os.remove("soft/val/cat/0.JPEG")
    train(eed, "soft")


def test_cues_get_a_row_for_each_pure_set_of_the_same_samples(eed):
    train(eed, trees.imagefolder("data", count=3))
    eed("diffuse", "data", "soft", "--steps", "4,9")
    eed("shuffle", "data", "cells")
    eed("shuffle", "soft/4", "both")
    eed("shuffle", "soft/4/val", "part")
    eed("diffuse", trees.imagefolder("other", count=2), "stranger", "--steps", 4)
    on = ("--on", "data", "both", "part", "soft/4", "soft/9", "stranger", "cells")
    found = scored(eed, "run", *on, "--cue-means", "0.3,0.3")
    rows = [(row["diffused"], row["shuffled"]) for row in found["cue_decompositions"]]
    assert rows == [("soft/4", "cells"), ("soft/9", "cells")]
    assert found["cue_decomposition"] == {}


def test_own_cue_conflicts_are_labelled_apart(eed, adain):
    train(eed, trees.imagefolder("data"))
    eed("stylize", "data", "own", "--cue-conflict", *adain)
    for key in ("cat/cat1-mask1.png", "mask/mask1-cat1.png"):
        put("theirs", key)
    found = scored(eed, "run", "--on", "own", "theirs", "data")["results"]
    assert [row["cue_conflicts"] for row in found] == ["own", "geirhos", None]
    assert "not comparable" in eed("evaluate", "run", "--on", "own").out


@pytest.mark.parametrize("name", ["weights.safetensors", "run.json", "samples.npz"])
def test_an_empty_file_of_a_run_is_named(eed, name):
    train(eed, trees.imagefolder("data"))
    put("run", name, "")
    again = ("train", "classify", "data", "--out", "run", *SMOKE)
    command = ("evaluate", "run", "--on", "data") if name == "samples.npz" else again
    assert name in eed(*command, status=2).err


def test_another_runs_weights_are_no_finished_run(eed):
    train(eed, trees.imagefolder("data"))
    train(eed, "data", "other", "--seed", 1)
    shutil.copy("other/weights.safetensors", "run")
    assert "seed 1" in train(eed, "data", status=2).err
    assert json.loads(Path("run/run.json").read_text())["run"]["seed"] == 0


def test_a_source_whose_photographs_have_all_moved_is_not_absent(eed):
    eed("diffuse", unsplit(), "soft", "--steps", 4)
    for name in "ab":
        os.rename(f"data/{name}", f"data/{name}{name}")
    assert "outdated" in train(eed, "soft", status=1).err


def test_labels_of_the_same_size_and_time_are_compared(eed):
    trees.yolo("data")
    labels = [put("data", f"labels/train/{i}.txt", f"{i} .5 .5 .5 .5") for i in (0, 1)]
    os.utime(labels[0], (0, 0))
    eed("diffuse", "data", "soft", "--steps", 4)
    labels[0].write_bytes(labels[1].read_bytes())
    os.utime(labels[0], (0, 0))
    assert "eed verify" in train(eed, "soft", kind="detect", status=1).err
    eed("verify", "soft", status=1)
    eed("diffuse", "data", "soft", "--steps", 4)
    train(eed, "soft", kind="detect")


def test_a_duplicate_is_held_to_the_original_that_it_is_scored_beside(eed):
    train(eed, trees.camvid("first"), kind="segment")
    eed("diffuse", "first", "soft", "--steps", 4)
    os.rename("first", "data")
    eed("evaluate", "run", "--on", "data", "soft")
    paint_a_mask("val")
    assert "other labels" in eed("evaluate", "run", "--on", "data", "soft", status=1).err


def test_a_duplicate_of_an_incomplete_one_is_incomplete(eed):
    eed("diffuse", trees.imagefolder("data", count=3), "half", "--steps", 4, "--shard", "0/2")
    eed("shuffle", "half", "twice")
    assert "lacks" in train(eed, "twice", status=1).err
    os.remove("half/.eed-manifest.json")
    assert "has lost" in train(eed, "half", status=2).err


def test_crops_follow_their_description(eed):
    put("data", "images/0.png")
    put("data", "labels/0.txt", trees.YOLO_ROW)
    for names in ("cat, dog", "dog, cat"):
        put(".", "own.yaml", f"classes: [{names}]")
        eed("crop-classes", "data", "crops", "--layout", "own.yaml", "--min-size", 1)
        assert [path.parent.name for path in Path("crops").rglob("*.png")] == [names[:3]]


def test_a_rerun_restores_the_record_of_samples(eed):
    train(eed, unsplit())
    before = Path("run/samples.npz").read_bytes()
    os.remove("run/samples.npz")
    train(eed, "data")
    assert len(Path("run/samples.npz").read_bytes()) == len(before)
    os.remove("data/a/0.png")
    eed("evaluate", "run", "--on", "data", status=2)
