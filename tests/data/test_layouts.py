"""Telling photographs from labels, and what loaders find in a duplicate."""

import json
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import trees
import yaml
from PIL import Image
from torchvision import datasets
from trees import contents, photo, put, scene

import eedcli

PHOTO_FOLDERS = {
    "leftImg8bit",
    "images",
    "RGB",
    "rgb",
    "JPEGImages",
    "image_2",
    "train2017",
    "val2017",
}


@pytest.mark.parametrize(
    "tree", dict.fromkeys(trees.SEGMENTED + trees.BOXED), ids=lambda t: t.__name__
)
@pytest.mark.parametrize("below", ["", "downloads/set"])
def test_known_layouts(eed, changed, tree, below):
    tree(Path("src", below))
    folders = {"train", "val"} if tree is trees.camvid else PHOTO_FOLDERS
    photographs = {key for key in contents("src") if folders & set(key.split("/"))}
    summary = json.loads(eed("diffuse", "src", "dst", "--dry-run", "--json").out.splitlines()[-1])
    assert summary["layout"] == tree.__name__.replace("_", "-")
    assert not Path("dst").exists()
    assert changed() == photographs


def test_from_an_image_folder_and_a_label_folder(eed, changed):
    trees.cityscapes("city")
    assert len(changed("city/leftImg8bit/val")) == 2
    assert "No photographs" in eed("diffuse", "city/gtFine", "other", status=2).err


@pytest.mark.parametrize(
    ("tree", "load"),
    [
        (
            trees.cityscapes,
            lambda root: datasets.Cityscapes(root, target_type=["semantic", "instance", "polygon"]),
        ),
        (trees.voc, lambda root: datasets.VOCSegmentation(root, image_set="val")),
        (trees.imagefolder, lambda root: datasets.ImageFolder(f"{root}/train")),
        (
            lambda root: trees.imagefolder("whole").joinpath("val").rename(root),
            datasets.ImageFolder,
        ),
    ],
)
def test_torchvision_finds_the_same_targets(eed, changed, tree, load):
    tree("src")
    changed()
    pairs = list(zip(load("src"), load("dst"), strict=True))
    assert pairs
    for (image, target), (duplicate, same) in pairs:
        assert image.size == duplicate.size
        assert image.tobytes() != duplicate.tobytes()
        parts = (t if isinstance(t, tuple) else (t,) for t in (target, same))
        assert all(np.array_equal(a, b) for a, b in zip(*parts, strict=True))


def test_stl10_becomes_an_imagefolder(eed):
    eed("diffuse", trees.stl10("src"), "dst", "--steps", 5)
    assert np.array_equal(
        trees.pixels("dst/test/car/00001.png"), eedcli.diffuse(photo("test1", 96, 96), steps=5)
    )
    assert len(datasets.ImageFolder("dst/train")) == 9
    eed("verify", "dst")


COLOURED = np.asarray(trees.paletted(scene(1, 2, 3)).convert("RGB"))
DEPTH = skimage.data.camera()[:64, :96].astype(np.uint16) * 200


@pytest.mark.parametrize(
    ("photos", "labels", "label"),
    [
        ("left/{}.png", "truth/{}.png", COLOURED),
        ("a/{}.jpg", "b/{}.png", COLOURED),
        ("a/{}.jpg", "b/{}.png", DEPTH),
        ("frames/{}.png", "normals/{}.png", None),
        ("a/x{}.png", "segmentation/y{}.png", scene(0, 1, 2)),
        ("{}.jpg", "{}_mask.png", scene(0, 0, 255)),
        ("{}.jpg", "{}.png", scene(0, 0, 255)),
        ("scan/{}.jpg", "scan_gt/{}.jpg", scene(0, 0, 255)),
        ("images/{}.png", "images/masks/{}.png", scene(0, 0, 1)),
    ],
)
def test_unknown_trees(eed, changed, photos, labels, label):
    for i in range(3):
        put("src", photos.format(i))
        put("src", labels.format(i), label)
    assert changed() == {photos.format(i) for i in range(3)}


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    "classes", [("mask", "no_mask"), ("label", "bottle"), ("with_mask", "NORMAL", "x")]
)
def test_class_folders_hold_photographs(eed, changed, classes, suffix):
    keys = {f"{name}/{i}.{suffix}" for name in classes for i in range(3)}
    for key in keys:
        put("src", key)
    assert changed() == keys


def test_a_lone_folder_holds_photographs_whatever_their_mode(eed, changed):
    put("src", "a.png", Image.fromarray(photo()).quantize(8))
    put("src", "b.png", DEPTH + 20_000)
    assert changed() == {"a.png", "b.png"}


def test_doubt_is_refused_and_either_flag_settles_it(eed, changed):
    put("src", "a/one.png")
    put("src", "b [x]/two.png", Image.fromarray(photo()).quantize(8))
    message = eed("diffuse", "src", "dst", status=2).err
    assert all(part in message for part in ("b [", "--keep", "--images"))
    assert "matches nothing" in eed("diffuse", "src", "dst", "--keep", "c/*", status=2).err
    assert changed("src", "--keep", "b [x]") == {"a/one.png"}
    assert changed("src", "--images", "*") == {"a/one.png", "b [x]/two.png"}
    assert changed("src", "--images", "**/two.png") == {"b [x]/two.png"}
    eed("verify", "dst")


@pytest.mark.parametrize("name", ["src", "my src"])
def test_indexes_lead_into_the_duplicate(eed, tmp_path, name):
    source, destination = trees.yolo(tmp_path / name), tmp_path / "deep/dst"
    Path("alias").symlink_to(source)
    put(
        source,
        "data.yaml",
        f"# {source}\npath: {source}\ntrain: ../{name}/images/train\n"
        "val: images/val\nnames: [src]\n",
    )
    lines = ["{}/images/train/0.jpg {}/labels/train/0.txt", "{}/images/val/10.jpg,3"]
    stay = ["./images/train/1.jpg", f"{source}2/images/0.jpg", "/elsewhere/a.jpg"]
    listed = [lines[0].format(source, tmp_path / "alias"), lines[1].format(f"../{name}"), *stay]
    put(source, "train.txt", "\ufeff" + "\r\n".join(listed))
    put(source, "note.xml", f"<path>{source}/images/train/0.jpg</path>")
    eed("diffuse", source, destination, "--steps", 1, "--link", "hard")
    assert yaml.safe_load((destination / "data.yaml").read_text()) == {
        "path": "",
        "train": "images/train",
        "val": "images/val",
        "names": ["src"],
    }
    moved = [line.format(destination, destination) for line in lines]
    assert (destination / "train.txt").read_bytes().decode() == "\ufeff" + "\r\n".join(moved + stay)
    assert (source / "train.txt").read_bytes().decode() == "\ufeff" + "\r\n".join(listed)
    assert (
        destination / "note.xml"
    ).read_text() == f"<path>{destination}/images/train/0.jpg</path>"
    eed("verify", destination)


def test_litter_is_left_out_and_counted(eed):
    trees.yolo("src")
    kept = set(contents("src")) | {"labels/extra.zip"}
    litter = [
        "all.zip",
        "._a.jpg",
        ".DS_Store",
        "__MACOSX/b",
        ".git/HEAD",
        "labels/val.cache",
    ]
    for key in [*litter, "labels/extra.zip"]:
        put("src", key, b"x")
    np.save("src/images/val/10.npy", photo())
    assert "7 left out" in eed("diffuse", "src", "dst", "--steps", 1).out
    assert contents("dst").keys() == kept


def test_links_are_followed_but_not_in_circles(eed):
    trees.flat("elsewhere", 1)
    trees.flat("src", 1)
    Path("src/more").symlink_to("../elsewhere")
    Path("src/loop").symlink_to(".")
    Path("elsewhere/back").symlink_to("../src")
    Path("src/empty").mkdir()
    eed("diffuse", "src", "dst", "--steps", 1)
    assert contents("dst").keys() == {"000.png", "more/000.png"}
    assert Path("dst/empty").is_dir()
    assert "overlaps" in eed("diffuse", "src", "elsewhere/out", status=2).err


def test_format_png(eed):
    put("src", "a.jpg")
    eed("diffuse", "src", "dst", "--steps", 5, "--format", "png")
    assert np.array_equal(
        trees.pixels("dst/a.png"), eedcli.diffuse(trees.pixels("src/a.jpg"), steps=5)
    )
    put("src", "a.png")
    assert "same name" in eed("diffuse", "src", "two", "--format", "png", status=2).err
    assert (
        "instances_" in eed("diffuse", trees.coco("coco"), "two", "--format", "png", status=2).err
    )
