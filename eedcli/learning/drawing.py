"""Predictions as pictures."""

from typing import Any

import numpy as np
from PIL import Image

from eedcli.data.labels.drawing import colour, draw_boxes
from eedcli.learning.tasks.task import Pixels

TILE_WIDTH = 320
_LEAST_SCORE = 0.5


def side_by_side(pixels: Pixels, truth: Any, found: Any) -> list[Pixels]:
    """Small pictures of a photograph, its truth and a prediction: masks, or rows of boxes."""
    zoom = min(1, TILE_WIDTH / pixels.shape[1])
    size = round(pixels.shape[1] * zoom), max(1, round(pixels.shape[0] * zoom))
    photo = Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
    if truth.dtype.kind == "f":
        drawn = [
            draw_boxes(photo, rows[:, :5] * [*[zoom] * 4, 1])
            for rows in (truth, found[found[:, 5] >= _LEAST_SCORE])
        ]
    else:
        count = max(truth.max(), found.max()) + 1
        palette = np.array([*map(colour, range(count)), colour(-1)], np.uint8)
        drawn = [
            Image.fromarray(palette[m]).resize(size, Image.Resampling.NEAREST)
            for m in (truth, found)
        ]
    return [np.asarray(image) for image in (photo, *drawn)]
