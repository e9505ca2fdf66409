import cv2
import numpy as np
import pytest
import skimage.data
import torch
import torch.nn.functional as F
import trees
from skimage.metrics import peak_signal_noise_ratio
from trees import pixels, put

from eedcli.methods import autoencoder
from eedcli.weights.files import SHIPPED, read_weights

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
