import csv

import numpy as np
import pytest
import trees
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from torchvision.datasets import ImageFolder
from trees import BOTH_CARS, CARS, contents, pixels, put

from eedcli.data.labels.segments import segment_extents


def index(folder):
    with open(f"{folder}/index.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        row | {"box": tuple(int(row[side]) for side in ("x0", "y0", "x1", "y1"))} for row in rows
    ]


class TestCropClasses:
    @pytest.mark.parametrize(
        ("tree", "boxes", "splits"),
        [
            (trees.cityscapes, CARS, "train val"),
            (trees.synthia, CARS, "all"),
            (trees.gta5, [BOTH_CARS], "all"),
            (trees.camvid, [BOTH_CARS], "train val"),
            (trees.carla, [BOTH_CARS], "train val"),
            (trees.voc, CARS, "train val"),
            (trees.voc_boxes, CARS, "test train"),
            (trees.coco, CARS, "train val"),
            (trees.yolo, CARS, "train val"),
            (trees.kitti, CARS, "train"),
            (trees.vkitti2, CARS, "all"),
        ],
        ids=lambda value: getattr(value, "__name__", ""),
    )
    def test_layouts(self, eed, tree, boxes, splits):
        flags = ["--layout", "carla-0.9.14"] * (tree is trees.carla)
        eed("diffuse", tree("src"), "diffused", "--steps", 2)
        eed("crop-classes", "src", "a", *flags)
        eed("crop-classes", "diffused", "b", *flags)
        rows = index("a")
        assert rows == index("b")
        assert sorted({row["split"] for row in rows}) == splits.split()
        assert [row["box"] for row in rows] == boxes * 2 * len(splits.split())
        for row in rows:
            x0, y0, x1, y1 = row["box"]
            assert np.array_equal(
                pixels(f"a/{row['file']}"), pixels(f"src/{row['source']}")[y0:y1, x0:x1]
            )
        assert [name.lower() for name in ImageFolder(f"a/{rows[0]['split']}").classes] == ["car"]

    @given(st.integers(0, 999))
    def test_segments_equal_scipys(self, seed):
        classes = np.random.default_rng(seed).integers(-1, 3, (13, 17)).astype(np.int16)
        wanted = [
            (label, (columns.start, rows.start, columns.stop, rows.stop))
            for label in range(3)
            for rows, columns in ndimage.find_objects(
                ndimage.label(classes == label, np.ones((3, 3)))[0]
            )
        ]
        assert sorted(segment_extents(classes)) == sorted(wanted)

    def test_carla_needs_its_version(self, eed):
        assert "carla-0.9.13" in eed("crop-classes", trees.carla("src"), "dst", status=2).err
        assert (
            "no label 24"
            in eed("crop-classes", "src", "dst", "--layout", "carla-0.9.13", status=1).err
        )

    def test_own_class_set_and_changed_labels(self, eed):
        put(".", "set.yaml", "classes:\n  - '=../x': [car]\n")
        flags = ("crop-classes", trees.voc_boxes("src"), "dst", "--classes", "set.yaml")
        eed(*flags)
        assert {row["class"] for row in index("dst")} == {"'=../x"}
        put("src", "annotations/r-0.xml", "<annotation/>")
        eed(*flags)
        assert len(index("dst")) == len(contents("dst")) - 1 == 6
        eed("verify", "dst")
