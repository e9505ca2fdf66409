"""What a duplicate did to the data, beside a Gaussian blur that removes as much texture.

Any blur hurts a network, so a drop on diffused data shows texture bias only if edges were kept.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np

from eedcli.data.images.decode import read_rgb
from eedcli.data.images.orientation import as_stored
from eedcli.errors import EedError, UsageError
from eedcli.learning.data import DataFolder
from eedcli.learning.evaluation.metrics import boundaries, gradient_norm

SAMPLES = 16
_MARGIN = 3
_STRONG_EDGES = 0.05


class Effect(NamedTuple):
    texture_lost: float
    edges_kept: float
    blur_sigma: float | None
    """None where no blur loses as much, as when texture was added."""
    blur_edges_kept: float | None
    from_masks: bool


def _blurred(image: Any, sigma: float) -> Any:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def measure(
    originals: Sequence[Any], results: Sequence[Any], masks: Sequence[Any] | None
) -> Effect | None:
    """Texture and edge strength are mean gradient norms, inside segments and on their boundaries.
    Without masks, the strongest edges of the smoothed original stand in for boundaries."""
    if masks:
        edges = [boundaries(mask) for mask in masks]
    else:
        norms = [gradient_norm(_blurred(image, 2)) for image in originals]
        edges = [norm > np.quantile(norm, 1 - _STRONG_EDGES) for norm in norms]
    square = np.ones((2 * _MARGIN + 1,) * 2, np.uint8)
    insides = [cv2.dilate(edge.astype(np.uint8), square) == 0 for edge in edges]

    def sums(images: Sequence[Any]) -> Any:
        parts = zip(map(gradient_norm, images), insides, edges, strict=True)
        return np.sum(
            [(norm[inside].sum(), norm[edge].sum()) for norm, inside, edge in parts], axis=0
        )

    before = sums(originals)
    if not before.all():
        return None
    texture, kept = (sums(results) / before).tolist()
    low, high = 0.1, 50.0
    for _ in range(11):
        sigma = (low * high) ** 0.5
        blur_texture, blur_kept = (sums([_blurred(x, sigma) for x in originals]) / before).tolist()
        low, high = (sigma, high) if blur_texture > texture else (low, sigma)
    matched = texture < 1 and abs(blur_texture - texture) < 0.01
    control = (sigma, blur_kept) if matched else (None, None)
    return Effect(1 - texture, kept, control[0], control[1], bool(masks))


def effect_of(original: DataFolder, duplicate: DataFolder, folder: str = "") -> Effect | None:
    """`folder` is the part of the original that was duplicated."""
    made = {f"{folder}/{photo.key}".lstrip("/"): photo for photo in duplicate.dataset.samples}
    photos = [photo for photo in original.dataset.samples if photo.key in made]
    labels = None
    with suppress(UsageError):
        labels = original.targets.masks
    masked = [
        p for p in photos if labels and p.key in labels.files and labels.splits.of[p.key] != "test"
    ]
    photos = masked or photos
    photos = photos[:: max(1, len(photos) // SAMPLES)][:SAMPLES]
    try:
        images = [read_rgb(photo, original.white_level) for photo in photos]
        results = [read_rgb(made[photo.key], duplicate.white_level) for photo in photos]
        masks = [
            as_stored(labels.read(p).values, labels.turn(p)) for p in photos if labels and masked
        ]
    except EedError:
        return None
    return measure(images, results, masks) if images else None
