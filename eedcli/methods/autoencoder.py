"""Coelho's texture autoencoder, and the random transforms of its latent space.

A 3 x 3 convolution of stride 3 is a matrix product on patches. Written so, the same code runs on
numpy arrays and torch tensors, and a CPU run never waits for torch to be imported.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

Array = Any
Weights = Mapping[str, Array]

_BAND_PIXELS = 200_000  # A band of this size stays in cache through all layers.


def layer_count(weights: Weights) -> int:
    return len(weights) // 4


def _tanh(x: Array) -> Array:
    return np.tanh(x) if isinstance(x, np.ndarray) else x.tanh()


def _dense(x: Array, weights: Weights, side: str, i: int) -> Array:
    rows = x.reshape(-1, len(weights[f"{side}_bias_{i}"]))
    return rows @ weights[f"{side}_weight_{i}"] + weights[f"{side}_bias_{i}"]


def encode(images: Array, weights: Weights) -> Array:
    """From N x H x W x 3 on the scale -1 to 1, to one latent vector per patch."""
    x = images
    for i in range(layer_count(weights)):
        n, height, width, channels = x.shape
        patches = x.reshape(n, height // 3, 3, width // 3, 3 * channels).swapaxes(2, 3)
        x = _dense(_tanh(patches) if i else patches, weights, "encoder", i)
        x = x.reshape(n, height // 3, width // 3, -1)
    return x


def decode(latents: Array, weights: Weights) -> Array:
    x = latents
    for i in reversed(range(layer_count(weights))):
        n, height, width, _ = x.shape
        patches = _dense(x, weights, "decoder", i).reshape(n, height, width, 3, -1)
        x = (_tanh(patches) if i else patches).swapaxes(2, 3).reshape(n, 3 * height, 3 * width, -1)
    return x


def texturize(planes: Array, weights: Weights, transform: str, strength: float, seed: int) -> Array:
    """One C x H x W image on the scale 0 to 255. `weights` are on the same device."""
    on_cpu = isinstance(planes, np.ndarray)
    channels, height, width = planes.shape
    patch = 3 ** layer_count(weights)
    rows, columns = (np.pad(np.arange(n), (0, -n % patch), "symmetric") for n in (height, width))
    band = patch * math.ceil(_BAND_PIXELS / len(columns) / patch) if on_cpu else len(rows)
    tops = range(0, len(rows), band)
    colours = [0, 1, 2] if channels == 3 else [0, 0, 0]

    def encoded(top: int) -> Array:
        pixels = planes[:, rows[top : top + band]][:, :, columns][colours]
        return encode((pixels.swapaxes(0, 2).swapaxes(0, 1) / 127.5 - 1)[None], weights)

    latents = [encoded(top) for top in tops]
    change = _draw(transform, strength, np.random.default_rng(seed), latents)
    result = planes * 0
    for top, latent in zip(tops, latents, strict=True):
        pixels = decode(change(latent), weights)[0, : height - top, :width]
        pixels = ((pixels + 1) * 127.5).swapaxes(0, 1).swapaxes(0, 2)
        result[:, top : top + band] = pixels if channels == 3 else pixels.mean(0)
    return result


def _draw(transform: str, strength: float, rng: np.random.Generator, latents: list[Array]) -> Any:
    """One random map of the latent space, the same at every position."""
    size = latents[0].shape[-1]

    def on_device(values: Any) -> Array:
        first = latents[0]
        return (
            values.astype(np.float32) if isinstance(first, np.ndarray) else first.new_tensor(values)
        )

    if transform == "rotate":
        # Channels are paired at random, and each pair turns by strength x 90 degrees.
        first, second = rng.permutation(size)[: size // 2 * 2].reshape(2, -1)
        partner, sign = np.arange(size), np.zeros(size)
        partner[first], partner[second], sign[first], sign[second] = second, first, 1, -1
        angle = sign * strength * math.pi / 2
        cos, sin = on_device(np.cos(angle)), on_device(np.sin(angle))
        return lambda z: z * cos + z[..., partner] * sin
    shift = on_device(strength * rng.standard_normal(size))
    if transform == "translate":
        return lambda z: z + shift
    gain = on_device(np.exp(strength * rng.standard_normal(size)))
    vectors = [z.reshape(-1, size) for z in latents]
    count = sum(map(len, vectors))
    mean = sum(z.sum(0) for z in vectors) / count
    deviation = (sum(((z - mean) ** 2).sum(0) for z in vectors) / count) ** 0.5
    return lambda z: (z - mean) * gain + (mean + shift * deviation)
