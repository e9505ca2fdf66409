from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import trees
from trees import pixels, put

from eedcli import presets
from eedcli.methods.adain import transfer
from eedcli.methods.adain.decoder import Decoder
from eedcli.methods.adain.moments import mixed, moments
from eedcli.operations.stylizer import load_encoder
from eedcli.pipeline.journal import Journal
from eedcli.settings import Training
from eedcli.weights.files import SHIPPED, read_weights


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

    def test_a_damaged_vgg19_pair_is_named(self, eed, tmp_path):
        vgg19_pair(tmp_path)
        run = "stylize", trees.flat("src", 1), "dst", "--styles", "src", "--weights", tmp_path
        state = torch.load("decoder.pth")
        torch.save(state | {"28.weight": state["28.weight"] * 0}, "decoder.pth")
        assert f"{tmp_path} turn a test picture into a flat one" in eed(*run, status=2).err
        torch.save(state | {"28.weight": None}, "decoder.pth")
        assert "decoder.pth should have 28.weight" in eed(*run, status=2).err
        Path("decoder.pth").write_bytes(b"")
        assert "decoder.pth: it is damaged" in eed(*run, status=2).err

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
