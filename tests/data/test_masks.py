"""Each photograph gets its own mask, and each value its own class."""

from pathlib import Path

import numpy as np
import pytest
import trees
from PIL import Image, ImageFilter
from trees import BOX, block, paletted, put, voc_xml

COLOURED = np.dstack([block(51), block(221), block(255)])
SOFT = Image.fromarray(block(255)).filter(ImageFilter.GaussianBlur(2))
VOC = "JPEGImages/a.jpg", "SegmentationClass/a.png"


@pytest.mark.parametrize(
    ("keys", "mask", "files", "name"),
    [
        (VOC, paletted(block(1)), {}, "1"),
        (VOC, paletted(block(1)), {"Annotations/b.xml": voc_xml("aeroplane")}, "1"),
        (VOC, paletted(block(1)), {"class_names.txt": "_background_\ncrack\n"}, "crack"),
        (
            VOC,
            COLOURED,
            {"labelmap.txt": "# label:color_rgb::\nsky:0,0,0::\nrust:51,221,255::"},
            "rust",
        ),
        (("JPEGImages/2008_000001.jpg", "SegmentationClass/2008_000001.png"), block(8), {}, "cat"),
        (
            ("a.jpg", "a_x.png"),
            COLOURED,
            {"class_dict.csv": "name,r,g,b\nsky,0,0,0\nrust,51,221,255"},
            "rust",
        ),
        (
            ("a.jpg", "a_mask.png"),
            block(7),
            {"_classes.csv": "Pixel Value, Class\n0, sky\n7, a b"},
            "a b",
        ),
        (("img_dir/a.png", "ann_dir/a.png"), block(255), {"classes.txt": "sky\nroof"}, "roof"),
        (("images/a.jpg", "masks/a.png"), SOFT, {}, "255"),
        (("images/a.jpg", "masks/a.jpg"), np.dstack([block(255)] * 3), {}, "255"),
        (("images/a.jpg", "masks/a.png"), COLOURED, {}, "#33ddff"),
        (("images/00001.png", "labels/00001.png"), paletted(block(1)), {}, "1"),
        (("rgb/a.png", "segmentation/a.png"), block(4), {}, "4"),
        (("leftImg8bit/1_image.jpg", "gtFine/1_label.png"), block(4), {}, "4"),
        (
            ("leftImg8bit/x_leftImg8bit.png", "gtFine/x_gtFine_labelTrainIds.png"),
            block(13),
            {},
            "car",
        ),
        (("images/10k/a.jpg", "labels/sem_seg/masks/a.png"), block(13), {}, "car"),
        (
            ("RGB/Stereo_Left/F/1.png", "GT/LABELS/Stereo_Left/F/1.png"),
            np.dstack([block(12), block(0), block(0)]).astype(np.uint16),
            {},
            "lane marking",
        ),
    ],
)
def test_values_and_names(crops, keys, mask, files, name):
    put("src", keys[0])
    put("src", keys[1], mask)
    for key, text in files.items():
        put("src", key, text)
    assert ("all", name, BOX) in crops("src", "--classes", "own")


def test_a_set_in_camvids_folders_is_not_camvid(inspected):
    put("src", "train/a.png")
    put("src", "train_labels/a.png", block(1))
    assert inspected()["classes"] == ["0", "1"]


def test_255_is_void_beside_a_real_class(inspected):
    mask = block(100)
    mask[:, 60:64] = 255
    put("src", "images/a.jpg")
    put("src", "masks/a.png", mask)
    found = inspected()["targets"]["masks"]
    assert (found["classes"], found["void"]) == ({"0": 1, "100": 1}, ["255"])


def test_gif_numbers_its_colours_anew_in_each_file(inspected):
    for value in (3, 9):
        put("src", f"images/{value}.jpg")
        put("src", f"masks/{value}.gif", block(value))
    assert inspected()["classes"] == ["#000000", "#030303", "#090909"]


def test_each_photograph_gets_its_own_mask(crops):
    for value, name in enumerate(("train/frame_1", "train/image_1", "val/frame_1"), 1):
        put("src", f"images/{name}.png")
        put("src", f"masks/{name}_mask.png", block(value))
    put("src", "masks/val/frame_7_mask.png", block(9))
    crops()
    found = {(path.parent.as_posix(), path.name[:7]) for path in Path("crops").glob("*/[1-9]/*")}
    assert found == {
        ("crops/train/1", "frame_1"),
        ("crops/train/2", "image_1"),
        ("crops/val/3", "frame_1"),
    }


def test_pictures_of_masks_and_depth_are_no_second_mask(inspected):
    put("src", "images/a.jpg")
    put("src", "ids/a.png", trees.scene(1, 2, 3))
    put("src", "colours/a.png", paletted(trees.scene(1, 2, 3)).convert("RGB"))
    put("src", "depth/a.png", trees.scene(900, 700, 30, np.uint16))
    put("src", "overlays/a.jpg")
    found = inspected()["targets"]["masks"]
    assert (found["files"], found["unlabelled"]) == (["ids/a.png"], {})


@pytest.mark.parametrize(
    ("cure", "wanted"),
    [
        ("masks: masks/eye/*", {("255", BOX)}),
        ("merge_masks: true", {("255", BOX), ("255", (70, 10, 96, 50))}),
        ("masks: 'masks/{class}/*'", {("eye", BOX), ("nose", (70, 10, 96, 50))}),
    ],
)
def test_two_masks(eed, crops, cure, wanted):
    put("src", "images/a.jpg")
    put("src", "masks/eye/a.png", block(255))
    put("src", "masks/nose/a.png", np.pad(block(255), ((0, 0), (50, 0)))[:, :96])
    assert "masks/eye/a.png, masks/nose/a.png" in eed("crop-classes", "src", "x", status=2).err
    found = crops("src", "--layout", put(".", "cure.yaml", cure))
    assert {row[1:] for row in found if row[1] != "0"} == wanted


@pytest.mark.parametrize(
    ("masks", "files", "message"),
    [
        ([trees.scene(0, 1, 2)], {"classes.txt": "crack\nrust"}, "classes.txt does not name"),
        (
            [np.minimum(np.indices((64, 96))[1] // 12, n).astype("u1") for n in range(1, 6)],
            {},
            "instances",
        ),
    ],
)
def test_values_that_may_mean_two_things(eed, masks, files, message):
    for i, mask in enumerate(masks):
        put("src", f"images/{i}.jpg")
        put("src", f"masks/{i}.png", mask)
    for key, text in files.items():
        put("src", key, text)
    assert message in eed("crop-classes", "src", "dst", status=2).err


def test_thin_classes_with_a_void_border_are_no_soft_edges(inspected):
    mask = block(0)
    mask[:, 19:25] = mask[:, 49:55] = 255
    mask[:, 20:24], mask[:, 50:54] = 1, 2
    put("src", "images/a.jpg")
    put("src", "masks/a.png", mask)
    assert inspected()["classes"] == ["0", "1", "2"]
