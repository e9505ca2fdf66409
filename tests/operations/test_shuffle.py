import cv2
import numpy as np
import pytest
import trees
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy import spatial
from trees import contents, pixels, put

from eedcli.methods import voronoi


class TestShuffle:
    @given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 200), st.integers(0, 99))
    def test_cells_move_whole_and_stay_inside(self, height, width, count, seed):
        grid = np.moveaxis(np.mgrid[:height, :width], 0, 2)
        sites = np.random.default_rng(seed).integers(0, (height, width), (count, 2))
        found = np.linalg.norm(sites[voronoi.nearest_site(sites, height, width)] - grid, axis=2)
        np.testing.assert_allclose(found, spatial.KDTree(sites).query(grid)[0])
        origins = voronoi.draw_origins(height, width, count, seed)
        assert origins.min() >= 0
        offsets = voronoi.gather(grid, origins) - grid  # A cell that wrapped around would split.
        assert len(np.unique(offsets.reshape(-1, 2), axis=0)) <= count

    @pytest.mark.parametrize("tree", [trees.cityscapes, trees.gta5, trees.synthia, trees.carla])
    def test_masks_move_with_the_pixels(self, eed, tree):
        source = contents(tree("src"))
        y, x = np.mgrid[: trees.HEIGHT, : trees.WIDTH].astype(np.uint8)
        photos = [
            key
            for key in source
            if any(s in key for s in ("leftImg8bit/", "images/", "RGB/", "rgb/"))
        ]
        for key in photos:
            put("src", key, np.dstack([y, x, x + y]))
        eed("shuffle", "src", "dst", "--cells", 9)
        assert contents("dst").keys() == {key for key in source if key.endswith(".png")}
        labels = sorted(contents("dst").keys() - photos)
        for photo, key in zip(sorted(photos), labels[:: len(labels) // len(photos)], strict=True):
            origin = pixels(f"dst/{photo}")
            assert (origin[..., 0] != y).mean() > 0.5
            for sibling in labels[labels.index(key) :][: len(labels) // len(photos)]:
                before, after = (
                    cv2.imread(f"{r}/{sibling}", cv2.IMREAD_UNCHANGED) for r in ("src", "dst")
                )
                assert np.array_equal(after, before[origin[..., 0], origin[..., 1]])
                assert Image.open(f"src/{sibling}").mode == Image.open(f"dst/{sibling}").mode

    @pytest.mark.parametrize("orientation", [3, 6])
    def test_an_upright_mask_moves_with_a_turned_photograph(self, eed, orientation):
        shown = trees.photo() // 4
        shown[trees.block(1) > 0] = 255
        trees.put_turned("src", "images/a.jpg", shown, orientation)
        put("src", "masks/a.png", trees.block(1))
        eed("shuffle", "src", "dst", "--cells", 8)
        white = np.asarray(ImageOps.exif_transpose(Image.open("dst/images/a.jpg")))[..., 1] > 160
        assert white.any()
        assert (white == pixels("dst/masks/a.png")).mean() > 0.995

    def test_only_what_is_free_of_positions_is_carried(self, eed):
        free = {"README": "1 2", "train.txt": "train/cat/0.JPEG 3", "names.json": '{"a": ["b"]}'}
        tied = {
            "train/cat/0.txt": trees.YOLO_ROW,
            "eyes.csv": "0.JPEG,12,30",
            "runs.csv": "id,EncodedPixels\n0.JPEG,1 3 10 5",
            "via.json": '{"0.JPEG": {"cx": 3, "cy": 4}}',
            "heads.mat": b"\0",
        }
        photographs = set(contents(trees.imagefolder("src")))
        for key, text in (free | tied).items():
            put("src", key, text)
        eed("shuffle", "src", "dst")
        assert contents("dst").keys() == photographs | free.keys()

    def test_labels_that_cannot_follow(self, eed):
        assert "only boxes" in eed("shuffle", trees.yolo("yolo"), "dst", status=2).err
        put(trees.gta5("src"), "labels/00001.png", trees.scene(1, 2, 3)[1:])
        assert "96x63" in eed("shuffle", "src", "dst", status=1).err
        assert contents("dst").keys() == {"images/00000.png", "labels/00000.png"}
