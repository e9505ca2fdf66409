"""`eedcli.diffuse`."""

import pickle

import numpy as np
import pytest
import torch
import trees
from PIL import Image
from solving import GOLDEN

import eedcli


@pytest.fixture(scope="module")
def golden():
    stored = np.load(GOLDEN / "astronaut.npz")
    return stored["image"], stored["mild_64"].clip(0, 255)


def tensor(array):
    return torch.from_numpy(array).permute(2, 0, 1)


@pytest.mark.parametrize(
    ("there", "back", "tolerance"),
    [
        (Image.fromarray, np.asarray, 0.51),
        (lambda a: a, lambda a: a, 0.51),
        (lambda a: a.astype(np.uint16) * 257, lambda a: a / 257, 0.01),
        (lambda a: a / 255, lambda a: a * 255, 0.01),
        (tensor, lambda t: t.permute(1, 2, 0).numpy(), 0.51),
        (
            lambda a: tensor(a)[None].repeat(2, 1, 1, 1) / 255,
            lambda t: t[1].permute(1, 2, 0).numpy() * 255,
            0.01,
        ),
        (
            lambda a: (tensor(a) / 255).half(),
            lambda t: t.permute(1, 2, 0).float().numpy() * 255,
            0.5,
        ),
    ],
)
def test_same_kind_back(golden, there, back, tolerance):
    given = there(golden[0].copy())
    before = pickle.loads(pickle.dumps(given))
    result = eedcli.diffuse(given, steps=64, solver="exact")
    assert type(result) is type(given)
    for attribute in ("size", "mode") if isinstance(given, Image.Image) else ("shape", "dtype"):
        assert getattr(result, attribute, None) == getattr(given, attribute, None)
    assert np.abs(back(result) - golden[1]).max() <= tolerance
    assert np.array_equal(given, before)


def test_grey_and_alpha():
    rgba = np.dstack([trees.photo(), trees.photo("a")[..., 0]])
    result = eedcli.diffuse(rgba, steps=9)
    assert np.array_equal(result, np.dstack([eedcli.diffuse(rgba[..., :3], steps=9), rgba[..., 3]]))
    assert eedcli.diffuse(rgba[..., 0], steps=9).shape == rgba.shape[:2]
    assert eedcli.diffuse(Image.fromarray(rgba).convert("LA"), steps=9).mode == "LA"


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((8, 8), np.int64), "white level"),
        (np.full((8, 8), 200.0), "span 0 to 1"),
        (torch.full((3, 8, 8), -1.0), "span 0 to 1"),
        (np.full((8, 8), np.nan), "span 0 to 1"),
        (np.zeros((3, 8, 8)), "HWC"),
        (torch.zeros(8, 8, 3), "CHW"),
    ],
)
def test_ambiguous_input_is_refused(image, message):
    with pytest.raises(ValueError, match=message):
        eedcli.diffuse(image)


def test_stretch_leaves_a_flat_image_alone():
    assert (eedcli.diffuse(np.full((8, 8), 90, np.uint8), stretch=True) == 90).all()
    stretched = eedcli.diffuse(trees.photo() // 4 + 60, steps=5, stretch=True)
    assert (stretched.min(), stretched.max()) == (0, 255)
