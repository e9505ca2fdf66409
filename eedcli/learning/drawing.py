"""Predictions as pictures."""

import colorsys
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from eedcli.learning.tasks.task import Pixels

TILE_WIDTH = 320
_LEAST_SCORE = 0.5


def _colour(index: int) -> tuple[int, ...]:
    """Successive hues are a golden angle apart."""
    rgb = colorsys.hsv_to_rgb(
        index * 0.618 % 1, (0.75, 0.5)[index % 2], (0.95, 0.8, 0.6)[index % 3]
    )
    return tuple(round(255 * value) for value in rgb) if index >= 0 else (0, 0, 0)


def side_by_side(pixels: Pixels, truth: Any, found: Any) -> list[Pixels]:
    """Small pictures of a photograph, its truth and a prediction: masks, or rows of boxes."""
    zoom = min(1, TILE_WIDTH / pixels.shape[1])
    size = round(pixels.shape[1] * zoom), max(1, round(pixels.shape[0] * zoom))
    photo = Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
    if truth.dtype.kind == "f":
        drawn = [_boxes(photo, rows, zoom) for rows in (truth, found[found[:, 5] >= _LEAST_SCORE])]
    else:
        count = max(truth.max(), found.max()) + 1
        palette = np.array([*map(_colour, range(count)), _colour(-1)], np.uint8)
        drawn = [
            Image.fromarray(palette[m]).resize(size, Image.Resampling.NEAREST)
            for m in (truth, found)
        ]
    return [np.asarray(image) for image in (photo, *drawn)]


def _boxes(photo: Image.Image, rows: Any, zoom: float) -> Image.Image:
    image = photo.copy()
    for row in rows[(rows[:, 2:4] >= rows[:, :2]).all(1)]:
        ImageDraw.Draw(image).rectangle(
            (row[:4] * zoom).tolist(), outline=_colour(int(row[4])), width=2
        )
    return image
