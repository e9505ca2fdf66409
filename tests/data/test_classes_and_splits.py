from pathlib import Path

import pytest
import trees
from trees import YOLO_ROW, block, put, voc_xml

from eedcli.data.discovery.selection import Selection
from eedcli.data.labels.targets import Targets
from eedcli.pipeline.opening import open_data

SMOKE = ("--preset", "smoke", "--model", "mini")


def read(files):
    """Each photograph's split and class."""
    for key, text in files.items():
        put("src", key, text)
    labels = Targets(open_data(Path("src"), Selection()).dataset).categories
    return {key: (labels.splits.of[key], name) for key, name in labels.of.items()}


@pytest.mark.parametrize(
    ("train", "held_out", "split"),
    [
        ("training_set/training_set/{}", "test_set/test_set/{}", "test"),
        ("train/{}", "eval/{}", "val"),
        ("set/cars_train/{}", "set/cars_test/{}", "test"),
        ("train/{}/images", "val/{}", "val"),
        ("{}/train", "{}/test", "test"),
    ],
)
def test_folders(eed, train, held_out, split):
    names = ("cat", "dog") if train.startswith("{}") else ("cat", "train", "test_tube")
    wanted = {f"{train.format(name)}/0.jpg": ("train", name) for name in names}
    wanted |= {f"{held_out.format(name)}/0.jpg": (split, name) for name in names}
    assert read(dict.fromkeys([*wanted, f"{train.format('.ipynb_checkpoints')}/0.jpg"])) == wanted


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": "filename,label\n0.jpg,cat\n1.jpg,dog\n"},
        {"t.csv": "\ufeffMy cats\r\n\r\nid;age;Class\r\n0;3;cat\r\n1;3;dog\r\n"},
        {"_classes.csv": "filename, dog, cat\n0.jpg, 0, 1\n1.jpg, 1, 0\n"},
        {"t.txt": "x/0.jpg 0\nx/1.jpg 1\n", "classes.txt": "cat\ndog\n"},
        {"t.csv": "image,label\n0.jpg,cat,\n1.jpg,dog\n"},
        {"t.tsv": "0.jpg\tcat\n1.jpg\tdog\n", "sample_submission.csv": "id,label\n0,x\n1,x\n"},
    ],
    ids=" ".join,
)
def test_tables(eed, files):
    found = read(dict.fromkeys(["x/0.jpg", "x/1.jpg"]) | files)
    assert found == {"x/0.jpg": ("all", "cat"), "x/1.jpg": ("all", "dog")}


def test_imagenets_flat_folders(eed):
    files = {
        "train/n01440764_1.JPEG": None,
        "val/a.JPEG": None,
        "boxes/a.xml": voc_xml("n02102040"),
    }
    wanted = {"train/n01440764_1.JPEG": ("train", "n01440764"), "val/a.JPEG": ("val", "n02102040")}
    assert read(files) == wanted


PHOTOGRAPHS = dict.fromkeys(["a/0.jpg", "a/1.jpg", "b/0.jpg", "b/1.jpg"])


@pytest.mark.parametrize(
    "files",
    [
        {"train.txt": "a/0.jpg\nb/1.jpg", "test.txt": "a/1.jpg\nb/0.jpg"},
        {"meta/train.txt": "a/0\nb/1", "meta/test.txt": "a/1\nb/0"},
        {
            "trainval.txt": "C:\\d\\a\\0.jpg 0\r\nC:\\d\\b\\1.jpg 1",
            "test.txt": "/d/a/1.jpg 0\n/d/b/0.jpg 1",
        },
        {"all.csv": "path,split\na/0.jpg,train\na/1.jpg,test\nb/0.jpg,test\nb/1.jpg,train"},
        {"split.json": '{"train": ["a/0", "b/1"], "test": ["a/1", "b/0"]}'},
        {
            "images.txt": "1 a/0.jpg\n2 a/1.jpg\n3 b/0.jpg\n4 b/1.jpg",
            "train_test_split.txt": "1 1\n2 0\n3 0\n4 1",
        },
    ],
    ids=" ".join,
)
def test_lists(eed, files):
    splits = ("train", "test", "test", "train")
    assert read(PHOTOGRAPHS | files) == {
        k: (s, k[0]) for k, s in zip(PHOTOGRAPHS, splits, strict=True)
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.txt": "a/0.jpg", "val.txt": "a/1.jpg".encode("utf-16")}, "val.txt: not a list"),
        ({"train.txt": "a/0.jpg", "val.txt": "c/7.jpg"}, "val.txt gives val none"),
        ({"train.txt": "0.jpg", "val.txt": "1.jpg"}, "fits a/0.jpg, b/0.jpg"),
        ({"train.txt": "a/0.jpg\na/1.jpg", "val.txt": "a/1.jpg"}, "into different splits"),
        ({"train_split.txt": "a/0.jpg", "val_split.txt": "c/7.jpg"}, "val_split.txt gives"),
        ({"splits.mat": b"\0"}, "splits.mat"),
        (
            {"t.csv": "file,label,class\na/0.jpg,x,p\na/1.jpg,y,p\nb/0.jpg,y,q\nb/1.jpg,y,p"},
            "label, class",
        ),
    ],
)
def test_declarations_that_cannot_be_used(eed, files, message):
    for key, text in (PHOTOGRAPHS | files).items():
        put("src", key, text)
    assert message in eed("train", "classify", "src", "--out", "run", *SMOKE, status=2).err
    eed("diffuse", "src", "dst", "--steps", 1)


def test_data_yaml_comes_before_folders(crops):
    for i in range(3):
        put("src", f"images/train/{i}.jpg")
        put("src", f"labels/train/{i}.txt", YOLO_ROW)
    put("src", "p.txt", "./images/train/0.jpg\n./images/train/1.jpg\n")
    put("src", "q.txt", "./images/train/2.jpg\n")
    put("src", "data.yaml", "train: /content/set/p.txt\nval: [../q.txt]\ntest:\nnames: [helmet]\n")
    put("src", "coco128.yaml", "names: [person]\n")
    assert [row[:2] for row in crops()] == [("train", "helmet")] * 2 + [("val", "helmet")]


def test_voc_has_lists_for_each_task(inspected):
    year = trees.voc("src") / "VOCdevkit/VOC2012/ImageSets"
    put(year, "Segmentation/train.txt", "2007_0\n2007_1\n2007_10\n")
    put(year, "Segmentation/val.txt", "2007_11\n")
    put(year, "Main/car_val.txt", "2007_0 1\n")
    found = {noun: own["splits"] for noun, own in inspected()["targets"].items()}
    assert found == {"masks": {"train": 3, "val": 1}, "boxes": {"train": 2, "val": 2}}


@pytest.mark.parametrize(("held_out", "status"), [("val", 2), ("test", 0)])
def test_train_never_stands_in_for_val(eed, held_out, status):
    put("src", "images/train/a.jpg")
    put("src", "masks/train/a.png", block(1))
    put("src", f"images/{held_out}/b.jpg")
    put("saved", "a.png", block(1))
    done = eed("evaluate", "predictions:saved", "--on", "src", status=status)
    assert ("none that eed can read for val" if status else "1 sample of train") in done.err


def test_folders_that_are_no_classes(eed, inspected):
    for side in ("left", "right"):
        put("src", f"{side}/a.png")
    put("src", "label/a.png", block(255))
    assert not inspected()["targets"]
    for name in ("0", "1", "2", "3"):
        put("digits", f"Dataset/{name}/a.jpg")
    put("digits", "Examples/a.jpg")
    cure = inspected("digits")["doubts"][0].partition("--layout:\n")[2]
    assert inspected("digits", "--layout", put(".", "cure.yaml", cure))["classes"] == list("0123")


def test_a_list_of_whole_paths_among_many_namesakes(eed):
    keys = [f"s{number}/rgb/1.jpg" for number in range(600)]
    lists = {"train.txt": "\n".join(keys[1:]), "val.txt": keys[0], "test.txt": "test/rgb/2.jpg"}
    found = read(dict.fromkeys(keys, trees.photo("", 4, 4)) | lists)
    assert [key for key, (split, _) in found.items() if split != "train"] == keys[:1]
