"""What is particular to texturize, stylize, shuffle, crop-classes and preview."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
import torch
import torch.nn.functional as F
import trees
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy import ndimage, spatial
from skimage.metrics import peak_signal_noise_ratio
from torchvision.datasets import ImageFolder
from trees import BOTH_CARS, CARS, contents, pixels, put

from eedcli import presets
from eedcli.data.labels.segments import segment_extents
from eedcli.data.weights import SHIPPED, read_weights
from eedcli.methods import autoencoder, voronoi
from eedcli.methods.adain import transfer
from eedcli.methods.adain.decoder import Decoder
from eedcli.methods.adain.moments import mixed, moments
from eedcli.operations.stylizer import load_encoder
from eedcli.run.journal import Journal
from eedcli.settings import Training

UNSEEN = {
    name: getattr(skimage.data, name)()[:293, :401] for name in ("chelsea", "coffee", "coins")
}


class TestTexturize:
    @pytest.mark.parametrize("name", UNSEEN)
    def test_strength_zero_reconstructs(self, eed, name):
        eed("texturize", put(".", "a.png", UNSEEN[name]), "b.png", "--strength", 0)
        assert peak_signal_noise_ratio(UNSEEN[name], pixels("b.png")) >= 38

    @pytest.mark.parametrize("transform", ["translate", "rotate", "adain"])
    def test_texture_changes_and_shapes_stay(self, eed, transform):
        image = UNSEEN["coffee"]
        eed("texturize", put(".", "a.png", image), "b.png", "--transform", transform)
        assert peak_signal_noise_ratio(image, pixels("b.png")) < 27
        coarse = (cv2.blur(x.mean(2), (9, 9)).ravel() for x in (image, pixels("b.png")))
        assert np.corrcoef(*coarse)[0, 1] > 0.97

    def test_it_is_the_papers_network(self):
        weights, _ = read_weights(SHIPPED / "texture.safetensors", "texture")
        x = torch.rand(1, 3, 18, 27)
        ours = autoencoder.encode(x.permute(0, 2, 3, 1).numpy(), weights)
        for i in range(2):
            kernel = torch.tensor(weights[f"encoder_weight_{i}"]).unflatten(0, (3, 3, -1))
            bias = torch.tensor(weights[f"encoder_bias_{i}"])
            x = F.conv2d(x.tanh() if i else x, kernel.permute(3, 2, 0, 1), bias, stride=3)
        np.testing.assert_allclose(ours, x.permute(0, 2, 3, 1), atol=1e-4)

    @pytest.mark.parametrize("transform", ["translate", "rotate", "adain"])
    def test_bands_and_devices_agree(self, transform, monkeypatch):
        weights, _ = read_weights(SHIPPED / "texture.safetensors", "texture")
        planes = trees.photo("", 40, 31).transpose(2, 0, 1).astype(np.float32)
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        whole = autoencoder.texturize(torch.tensor(planes), tensors, transform, 0.3, 1)
        monkeypatch.setattr(autoencoder, "_BAND_PIXELS", 1)
        np.testing.assert_allclose(
            autoencoder.texturize(planes, weights, transform, 0.3, 1), whole, atol=0.02
        )

    def test_own_weights(self, eed):
        trees.put(trees.flat("src"), "dot.png", trees.photo("", 1, 1))
        eed("train", "texture", "src", "--layers", 3, "--out", "run", "--preset", "smoke")
        eed("texturize", "src", "dst", "--weights", "run")
        assert pixels("dst/dot.png").shape == (1, 1, 3)
        assert "weights" in eed("texturize", "src", "dst", status=2).err
        assert "000.png" in eed("texturize", "src", "new", "--weights", "src/000.png", status=2).err


def vgg19_pair(folder):
    """Files with the documented keys, and the forward pass that the documentation describes."""
    torch.manual_seed(0)
    encoder = {
        0: 3,
        2: 64,
        5: 64,
        9: 128,
        12: 128,
        16: 256,
        19: 256,
        22: 256,
        25: 256,
        29: 512,
        32: 512,
    }
    decoder = {1: 256, 5: 256, 8: 256, 11: 256, 14: 128, 18: 128, 21: 64, 25: 64, 28: 3}
    states = []
    for name, widths, before in (("vgg_normalised.pth", encoder, 3), ("decoder.pth", decoder, 512)):
        states.append(state := {})
        for key, width in widths.items():
            side = 3 if key else 1
            state[f"{key}.weight"] = (
                torch.randn(width, before, side, side) * (2 / before) ** 0.5 / side
            )
            state[f"{key}.bias"], before = torch.rand(width) / 10, width
        torch.save(state, folder / name)

    def conv(x, state, key):
        return F.conv2d(
            F.pad(x, [min(key, 1)] * 4, "reflect"), state[f"{key}.weight"], state[f"{key}.bias"]
        )

    def encode(x):
        x = conv(x, states[0], 0)
        for key in list(encoder)[1:-1]:
            x = conv(
                F.max_pool2d(x, 2, ceil_mode=True) if key in (9, 16, 29) else x, states[0], key
            ).relu()
        return x, x.mean((2, 3), True), (x.var((2, 3), keepdim=True) + 1e-5).sqrt()

    def forward(content, style, alpha):
        (x, mean, deviation), (_, style_mean, style_deviation) = encode(content), encode(style)
        x = alpha * ((x - mean) / deviation * style_deviation + style_mean) + (1 - alpha) * x
        for key in decoder:
            x = conv(F.interpolate(x, scale_factor=2) if key in (5, 18, 25) else x, states[1], key)
            x = x if key == 28 else x.relu()
        return x

    return forward


class TestStylize:
    def test_vgg19_pair(self, eed, tmp_path):
        forward, images = vgg19_pair(tmp_path), [trees.photo(name, 40, 48) for name in "cs"]
        content, style = put("a", "c.png", images[0]), put("a", "s.png", images[1])
        eed("stylize", content, "out.png", "--styles", style, "--weights", tmp_path, "--alpha", 0.7)
        wanted = forward(*(torch.tensor(x).permute(2, 0, 1)[None] / 255 for x in images), 0.7)
        wanted = wanted[0].clamp(0, 1).permute(1, 2, 0).numpy() * 255
        assert wanted.std() > 10
        assert np.abs(pixels("out.png") - wanted).max() < 0.6
        torch.save({}, "decoder.pth")
        assert (
            "1.weight"
            in eed("stylize", "a", "b", "--styles", style, "--weights", ".", status=2).err
        )

    @pytest.fixture
    def shipped(self, adain):
        """Behind the tests' untrained encoder, which makes ugly pictures by the same arithmetic."""
        arrays, _ = read_weights(SHIPPED / "adain.safetensors", "adain")
        decoder = Decoder()
        decoder.load_state_dict({key: torch.tensor(array) for key, array in arrays.items()})
        torch.manual_seed(0)
        return transfer.Transfer(load_encoder(str(adain[1]))[0], decoder)

    @pytest.mark.parametrize("size", [(21, 203), (203, 21)])
    def test_tiles_leave_no_seams(self, shipped, size, monkeypatch):
        image, style = torch.rand(1, 3, *size), shipped.style_of(torch.rand(1, 3, 9, 5))
        whole = shipped(image, [style], 1, [7])
        monkeypatch.setattr(transfer, "TILE", 64)
        assert whole.shape == image.shape
        torch.testing.assert_close(shipped(image, [style], 1, [7]), whole, atol=1e-3, rtol=1e-3)

    def test_strokes_follow_each_images_own_seed(self, shipped):
        image, style = torch.rand(1, 3, 24, 24), shipped.style_of(torch.rand(1, 3, 32, 32))
        first, second = shipped(image.repeat(2, 1, 1, 1), [style] * 2, 1, [1, 2])
        assert (first - second).abs().mean() > 1e-3
        torch.testing.assert_close(shipped(image, [style], 1, [2])[0], second, atol=1e-4, rtol=0)

    def test_shipped_decoder_is_small_and_made_by_its_preset(self):
        path = SHIPPED / "adain.safetensors"
        assert path.stat().st_size <= 8_000_000
        made_by = Training(**read_weights(path, "adain")[1]["training"])
        assert made_by == presets.load(Training, "adain")

    def test_moments_and_their_gradient_against_autograd(self):
        torch.manual_seed(0)
        features, weights = torch.randn(2, 3, 4, 5, requires_grad=True), torch.randn(2, 2, 3, 1, 1)
        variance, mean = torch.var_mean(features, (2, 3), keepdim=True)
        both = moments(features), torch.stack([mean, (variance + 1e-5).sqrt()], 1)
        torch.testing.assert_close(*both)
        torch.testing.assert_close(*(torch.autograd.grad(x, features, weights) for x in both))

    def test_mixed_moments_are_those_of_pictures_side_by_side(self):
        torch.manual_seed(0)
        wide, narrow = torch.randn(1, 3, 50, 150), 3 * torch.randn(1, 3, 50, 50) + 5
        found = mixed(moments(wide), moments(narrow), torch.tensor([0.25]))
        torch.testing.assert_close(found, moments(torch.cat([wide, narrow], 3)), atol=1e-3, rtol=0)

    def test_cue_conflicts(self, eed, adain):
        eed("stylize", trees.imagefolder("src"), "dst", "--cue-conflict", *adain)
        entries = Journal(Path("dst")).entries
        assert len(entries) == 12
        for key, entry in entries.items():
            split, shape, _ = key.split("/")
            assert entry.notes["shape"] == shape != entry.notes["texture"]
            assert entry.notes["style"].startswith(f"{split}/{entry.notes['texture']}/")
        assert (
            "folder per class"
            in eed("stylize", trees.flat("flat"), "x", "--cue-conflict", *adain, status=2).err
        )

    def test_mistakes(self, eed, adain):
        trees.flat("src")
        assert "--styles" in eed("stylize", "src", "dst", status=2).err
        assert (
            "another encoder"
            in eed("stylize", "src", "dst", "--styles", "src", *adain[:2], status=2).err
        )
        put(trees.flat("styles"), "broken.jpg", b"x")
        assert (
            "broken.jpg" in eed("stylize", "src", "dst", "--styles", "styles", *adain, status=2).err
        )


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


def test_preview(eed):
    trees.cityscapes("src")
    printed = eed(
        "preview", "src", "--out", "sheet.png", "--width", 96, "--count", 2, "--contours"
    ).out
    assert all(part in printed for part in ("4 photographs", "mild 5792", "strong 5792", "MB"))
    narrow = pixels("sheet.png")
    assert (narrow == (255, 230, 0)).all(2).sum() > 6 * 200
    flags = [
        "--preset",
        "mild,rotate,shuffle",
        "--steps",
        "4,8",
        "--strength",
        ".1,.2",
        "--width",
        96,
    ]
    assert len(eed("preview", "src", "--out", "sheet.png", *flags).out.splitlines()) == 6
    assert pixels("sheet.png").shape[1] > 1.9 * narrow.shape[1]
    eed("preview", "src", "--out", put(".", "mine.png"), status=2)
