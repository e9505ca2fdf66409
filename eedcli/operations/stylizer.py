"""AdaIN's networks and a collection of styles, as `stylize` and the transform both need them."""

import copy
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from eedcli.data.discovery.selection import Selection
from eedcli.data.images.decode import read_rgb
from eedcli.data.tree import File
from eedcli.errors import BadFile, EedError, UsageError
from eedcli.files import digest, file_digest
from eedcli.methods.adain.decoder import Decoder
from eedcli.methods.adain.networks import Vgg16, Vgg19, Vgg19Decoder
from eedcli.methods.adain.transfer import Style, Transfer
from eedcli.methods.scale import Planes
from eedcli.pipeline.opening import open_data
from eedcli.weights import VGG16
from eedcli.weights.files import locate_weights, read_weights, using_weights
from eedcli.weights.probe import Image, check_painting
from eedcli.weights.published import find_published, load_into

_VGG19_PAIR = ("vgg_normalised.pth", "decoder.pth")
_STYLES_KEPT = 20_000


def list_styles(path: Path) -> list[File]:
    return open_data(path, Selection(layout="flat")).dataset.refuse_doubt().photos


def load_encoder(name: str | None) -> tuple[Vgg16, str]:
    """With a hash of the layers in use, which is the same whatever file they came from."""
    encoder = Vgg16()
    load_into(encoder, find_published(name or VGG16))
    return encoder, digest(b"".join(p.numpy().tobytes() for p in encoder.parameters()))


def load_trained(
    weights: Path | None, encoder: str | None
) -> tuple[Vgg16, Decoder, dict[str, str]]:
    """A decoder made by `eed train adain`, its encoder, and their hashes."""
    path = locate_weights(weights, "adain")
    arrays, description = read_weights(path, "adain")
    decoder = Decoder()
    with using_weights(path):
        decoder.load_state_dict({key: torch.tensor(array) for key, array in arrays.items()})
        trained_with = description["encoder"]
    vgg, sha256 = load_encoder(encoder)
    if sha256 != trained_with:
        raise UsageError(f"{path} was trained with another encoder than {encoder or VGG16}.")
    return vgg, decoder, {"encoder": sha256, "weights": file_digest(path)}


def load_transfer(weights: Path | None, encoder: str | None) -> tuple[Transfer, dict[str, str]]:
    if weights is not None and any((weights / name).exists() for name in _VGG19_PAIR):
        networks = Vgg19(), Vgg19Decoder()
        for network, name in zip(networks, _VGG19_PAIR, strict=True):
            load_into(network, weights / name)
        hashes = [file_digest(weights / name) for name in _VGG19_PAIR]
        return Transfer(*networks), dict(zip(("encoder", "weights"), hashes, strict=True))
    vgg, decoder, identity = load_trained(weights, encoder)
    return Transfer(vgg, decoder), identity


class Stylizer:
    def __init__(self, weights: Path | None, encoder: str | None, alpha: float) -> None:
        self.transfer, self.hashes = load_transfer(weights, encoder)
        self.alpha = alpha
        self._start_caches()
        check_painting(self._paint_probe, weights or locate_weights(None, "adain"))

    def _paint_probe(self, picture: Image) -> Image:
        """In its own style, which is the least that weights must manage, whatever the alpha."""
        image = torch.from_numpy(picture)[None]
        return self.transfer(image, [self.transfer.style_of(image)], 1, [0])[0].numpy()

    def _start_caches(self) -> None:
        self._lock = threading.Lock()
        self._on_device: dict[torch.device, Transfer] = {}
        self._style = lru_cache(maxsize=_STYLES_KEPT)(self._encode_style)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._start_caches()

    def _on(self, device: torch.device) -> Transfer:
        with self._lock:
            if device not in self._on_device:
                transfer = self._on_device[device] = copy.deepcopy(self.transfer)
                for network in (transfer.encoder, transfer.decoder):
                    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            return self._on_device[device]

    def _encode_style(self, file: File, device: torch.device) -> Style:
        try:
            pixels = torch.from_numpy(read_rgb(file))
        except EedError as error:
            raise BadFile(f"the fault is in its style, {error}") from None
        return self._on(device).style_of(pixels.to(device).permute(2, 0, 1)[None] / 255)

    def __call__(
        self,
        planes: Planes,
        styles: Sequence[File],
        seeds: Sequence[int],
        threads: int = 1,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Planes:
        images = torch.as_tensor(planes) / 255
        encoded = [self._style(file, images.device) for file in styles]
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if threads > 1 and images.is_cpu else map
            transfer = self._on(images.device)
            coloured = images.expand(-1, 3, -1, -1)
            result = transfer(coloured, encoded, self.alpha, seeds, each, progress)
        result = 255 * (result if images.shape[1] == 3 else result.mean(1, keepdim=True))
        return result.numpy() if isinstance(planes, np.ndarray) else result
