"""The solvers against the authors' results, against each other, and against the mathematics."""

import numpy as np
import pytest
import skimage.data
import torch
from hypothesis import given
from hypothesis import strategies as st
from solving import GOLDEN, planes, run

from eedcli import presets
from eedcli.methods.eed import cpu
from eedcli.methods.eed.reference import Scheme
from eedcli.methods.eed.schedule import boldness
from eedcli.settings import Diffusion

PHOTOGRAPH, ANYTHING = (59, 4), (55, 6)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32) * 255


def assert_fast_is_within(bound, images, preset="mild", **settings):
    results = (run(images, preset, solver=solver, **settings) for solver in ("fast", "exact"))
    for fast, exact in zip(*results, strict=True):
        assert np.mean((fast - exact) ** 2) <= 255**2 / 10 ** (bound[0] / 10)
        assert np.abs(fast - exact).max() <= bound[1]


@pytest.mark.parametrize("name", ["astronaut", "camera"])
@pytest.mark.parametrize("preset", ["mild", "strong"])
class TestAuthorsResults:
    def test_exact(self, name, preset):
        golden, counts = np.load(GOLDEN / f"{name}.npz"), [1, 64, 1024, 5792]
        results = run(planes(golden["image"]), preset, steps=counts, solver="exact")
        for steps, result in zip(counts, results, strict=True):
            assert np.abs(result - planes(golden[f"{preset}_{steps}"])).max() <= 0.02

    def test_reference(self, name, preset):
        golden, scheme = np.load(GOLDEN / f"{name}.npz"), Scheme(presets.load(Diffusion, preset))
        u = torch.from_numpy(planes(golden["image"]))
        for _ in range(64):
            u = scheme.step(u)
        assert np.abs(u.numpy() - planes(golden[f"{preset}_64"])).max() <= 0.002


@pytest.mark.parametrize("preset", ["mild", "strong"])
@pytest.mark.parametrize("name", ["gravel", "coffee", "immunohistochemistry", "hubble_deep_field"])
def test_fast_on_photographs(preset, name):
    crop = planes(getattr(skimage.data, name)()[150:310, 200:392])
    assert_fast_is_within(PHOTOGRAPH, crop, preset, steps=[10, 64, 256, 1024, 5792, 8192])


@pytest.mark.parametrize("preset", ["mild", "strong"])
def test_fast_on_noise_and_patterns(preset):
    y, x = np.mgrid[:96, :96]
    drawn = [
        noise(96, 96) > 128,
        x // 3 % 2,
        (x // 8 + y // 8) % 2,
        np.sin((x * x + y * y) / 150) > 0,
    ]
    for images in (noise(1, 3, 96, 96), *(planes(255 * image) for image in drawn)):
        assert_fast_is_within(ANYTHING, images, preset, steps=[16, 128, 1024, 2896, 5792])


@pytest.mark.parametrize("seed", range(16))
def test_fast_across_settings(seed):
    rng = np.random.default_rng(seed)
    settings = {
        "kappa": 10 ** rng.uniform(-2.5, 1.5),
        "kernel_size": int(rng.choice([5, 5, 7, 9, 9, 15])),
        "sigma": 10 ** rng.uniform(0.1, 0.8),
        "steps": (10 ** rng.uniform(1, 4, 4)).astype(int).tolist(),
    }
    assert boldness(presets.load(Diffusion, **settings)) > 0  # or `fast` would be `exact`
    top, left = rng.integers(0, 170, 2)
    crop = skimage.data.chelsea()[top : top + 112, left : left + 128]
    assert_fast_is_within(PHOTOGRAPH, planes(crop), **settings)


def test_fast_takes_every_step_where_nothing_coarser_is_proven():
    assert boldness(presets.load(Diffusion)) == 1
    for unproven in (
        {"orientation_smoothing": False},
        {"sigma": 0.3},
        {"tau": 0.25},
        {"alpha": 0.4},
    ):
        assert boldness(presets.load(Diffusion, **unproven)) == 0


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.sampled_from([(5, True), (9, True), (15, True), (5, False), (1, True)]),
    st.sampled_from([0.25, 0.49, 0.5]),
)
def test_kernel_equals_reference_at_any_size(height, width, blur, alpha):
    settings = {
        "kernel_size": blur[0],
        "orientation_smoothing": blur[1],
        "alpha": alpha,
        "steps": 4,
    }
    images = noise(2, 3, height, width) / 32 + 100
    [kernel], [reference] = run(images, **settings), run(torch.from_numpy(images), **settings)
    np.testing.assert_allclose(kernel, reference, atol=1e-3)


def test_reference_follows_the_same_fast_schedule():
    images = planes(skimage.data.camera()[200:220, 200:233])
    [kernel], [reference] = run(images, steps=700), run(torch.from_numpy(images), steps=700)
    np.testing.assert_allclose(kernel, reference, atol=5e-3)


@pytest.mark.parametrize("value", [0, 77, 255])
def test_constant_stays_constant(value):
    [result] = run(np.full((1, 3, 9, 21), value, np.float32))
    assert (result == value).all()


def test_flips_and_transposition_commute():
    images = planes(skimage.data.coffee()[100:140, 200:255])
    [result] = run(images, steps=300)
    for turn in (lambda u: u[..., ::-1], lambda u: u[..., ::-1, :], lambda u: u.swapaxes(2, 3)):
        np.testing.assert_allclose(run(turn(images), steps=300)[0], turn(result), atol=5e-3)


def test_grey_is_three_equal_channels():
    grey = planes(skimage.data.camera()[100:140, 200:255])
    [one], [three] = run(grey, steps=300), run(grey.repeat(3, 1), steps=300)
    np.testing.assert_allclose(one.repeat(3, 1), three, atol=5e-3)


@pytest.mark.parametrize("kappa", [1e-4, 1e6])
def test_extreme_kappa_stays_finite(kappa):
    [result] = run(
        (noise(1, 3, 30, 30) > 128) * np.float32(255), kappa=kappa, kernel_size=1, steps=50
    )
    assert -100 < result.min() <= result.max() < 355


@pytest.mark.parametrize("preset", ["mild", "strong"])
def test_result_depends_on_nothing_but_image_and_settings(preset, monkeypatch):
    images = noise(2, 3, 150, 610)
    [alone] = run(images[1:], preset, steps=1900)
    monkeypatch.setattr(cpu, "TILE_WIDTH", 1)
    monkeypatch.setattr(cpu, "MIN_PIXELS_PER_THREAD", 1)
    _, _, among_others, _ = run(images, preset, threads=7, steps=[3, 1899, 1900, 1950])
    assert np.array_equal(alone[0], among_others[1])
