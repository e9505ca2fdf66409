"""Boxes are read as each format's own tools read them."""

import json
from pathlib import Path

import numpy as np
import pytest
import trees
from pycocotools.coco import COCO
from torchvision.datasets import VOCDetection
from trees import BOX, YOLO_ROW, coco_json, photo, pixels, put, put_turned, voc_xml

CORNERS = np.array([[20, 10], [60, 30], [40, 50]]) / (trees.WIDTH, trees.HEIGHT)
POLYGON = "0 " + " ".join(map(str, CORNERS.ravel()))
LABELME = {"shapes": [{"label": "cup", "points": [[40, 30], [40, 50]], "shape_type": "circle"}]}


@pytest.mark.parametrize(
    "files",
    [
        {"x/all.json": coco_json("pictures/a.jpg")},
        {"_annotations.coco.json": coco_json("a.jpg", box=["20", "10", "40", "40"], iscrowd="0")},
        {"a.json": "{}", "notes/b.json": coco_json("C:\\set\\a.jpg")},
        {"pictures/a.txt": YOLO_ROW, "obj.names": "cup\r\n"},
        {"labels/a.txt": POLYGON, "data.yaml": "names: {0: cup}"},
        {"labels/a.txt": f"{POLYGON} 0.4 0.4", "classes.txt": "\ufeffcup"},
        {
            "labels/a.txt": f"{YOLO_ROW.strip()} .1 .1 .9 .9",
            "set.yaml": "kpt_shape: [2, 2]\nnames: [cup]",
        },
        {"labels/a.txt": f"{YOLO_ROW.strip()} .1 .1 2 0 0 0", "_darknet.labels": "cup"},
        {"pictures/a.xml": voc_xml("cup", "<size><width>0</width><height>0</height></size>")},
        {"pictures/a.json": json.dumps(LABELME)},
        {"boxes.csv": "image;kind;xmin;xmax;ymin;ymax\na.jpg;cup;20;60;10;50\n"},
        {"xml/a.xml": voc_xml("cup"), "all.json": coco_json("a.jpg")},
    ],
    ids=lambda files: " ".join(files),
)
def test_formats(crops, files):
    put("src", "pictures/a.jpg")
    for key, text in files.items():
        put("src", key, text)
    assert crops() == [("all", "cup", BOX)]


def test_coco_and_voc_against_their_usual_readers(crops):
    coco = COCO(trees.coco("coco") / "annotations/instances_val2017.json")
    boxes = [own["bbox"] for own in coco.loadAnns(coco.getAnnIds(iscrowd=False))]
    wanted = sorted(("val", "car", (x, y, x + w, y + h)) for x, y, w, h in boxes)
    assert [row for row in crops("coco") if row[0] == "val"] == wanted
    records = VOCDetection(trees.voc("voc"), image_set="val")
    sides = [
        own["bndbox"].values() for _, record in records for own in record["annotation"]["object"]
    ]
    wanted = sorted(("val", "car", tuple(np.array(list(s), int) - (1, 1, 0, 0))) for s in sides)
    assert [row for row in crops("voc") if row[0] == "val"] == wanted


@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize("form", ["yolo", "coco", "mask", "tag ignored"])
def test_labels_refer_to_the_upright_picture(crops, form, orientation):
    shown = photo() // 4
    shown[10:50, 20:60] = 255
    put_turned("src", "images/a.jpg", shown, orientation)
    stored = np.rot90(trees.block(1), {3: 2, 6: 1, 8: 3}[orientation])
    key, content = {
        "yolo": ("labels/a.txt", YOLO_ROW),
        "coco": ("all.json", coco_json("a.jpg")),
        "mask": ("masks/a.png", trees.block(1)),
        "tag ignored": ("masks/a.png", trees.block(1) if orientation == 3 else stored.copy()),
    }[form]
    put("src", key, content)
    crops()
    assert pixels(sorted(Path("crops").rglob("*.png"))[-1]).min() > 200


def test_a_recorded_size_that_is_not_the_photographs(eed):
    put("src", "a.jpg")
    put("src", "a.xml", voc_xml("cup", "<size><width>192</width><height>128</height></size>"))
    assert "a.xml is for 192x128" in eed("crop-classes", "src", "dst", status=1).err


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"a.json": coco_json("a.jpg"), "b.json": coco_json("a.jpg", category="jug")}, "cup"),
        ({"a.xml": voc_xml("cup"), "a.txt": "0 .5 .5 .2 .2"}, "cup"),
        ({"a.txt": YOLO_ROW, "classes.txt": "cup\njug", "obj.names": "jug\ncup"}, "cup"),
    ],
)
def test_two_candidates_are_refused_with_a_cure_that_works(eed, crops, files, name):
    put("src", "a.jpg")
    for key, text in files.items():
        put("src", key, text)
    eed("diffuse", "src", "diffused", "--steps", 1)
    doubt, _, cure = eed("crop-classes", "src", "dst", status=2).err.partition("--layout:\n")
    assert all(key in doubt for key in list(files)[-2:])
    assert crops("src", "--layout", put(".", "cure.yaml", cure)) == [("all", name, BOX)]


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("data.yaml", "names:\n  - [a, b]"),
        ("data.yaml", "names: " + "[" * 5000 + "]" * 5000),
        ("data.yaml", "names: {1: a}"),
        ("data.yaml", "names: [a]\nkpt_shape: 3"),
        ("all.json", coco_json("a.jpg")[:-30]),
        ("all.json", coco_json("a.jpg", box=[1, None])),
        ("all.json", coco_json("a.jpg", category=["x"])),
        ("instances.json", "[" * 100_000),
        ("images/a.xml", "<annotation><object>"),
        ("images/a.xml", '<?xml version="1.0" encoding="x"?><annotation/>'),
    ],
    ids=lambda value: value[:20],
)
def test_odd_files_get_a_message(eed, key, text):
    put("src", "images/a.jpg")
    put("src", key, text)
    if key == "data.yaml":
        put("src", "labels/a.txt", YOLO_ROW)
    eed("diffuse", "src", "diffused", "--steps", 1)
    found = eed("inspect", "src").out + eed("crop-classes", "src", "dst", status=None).err
    assert f"{key}: not " in found
    assert not list(Path().glob("dst/*/*/*.png"))


@pytest.mark.parametrize("names", [["1 euro", "2 euro"], ["20 km", "30 mph"], ["image", "table"]])
def test_names_that_look_like_something_else(crops, names):
    put("src", "a.jpg")
    put("src", "a.txt", YOLO_ROW)
    put("src", "classes.txt", "\n".join(names))
    assert crops() == [("all", names[0], BOX)]


def test_the_names_of_coco_files_give_the_splits(eed, crops):
    for name in "ab":
        put("src", f"{name}.jpg")
    put("src", "all.json", coco_json("a.jpg", "b.jpg"))
    put("src", "train.json", coco_json("a.jpg"))
    put("src", "val.json", coco_json("b.jpg").replace('"image_id": 0', '"image_id": 0.0'))
    assert crops() == [("train", "cup", BOX), ("val", "cup", BOX)]
    for names, message in (
        (["c.jpg"], "val.json gives val none"),
        (["a.jpg", "b.jpg"], "different"),
    ):
        put("src", "val.json", coco_json(*names))
        assert message in eed("crop-classes", "src", "dst", status=2).err
