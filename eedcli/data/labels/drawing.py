"""Labels drawn over their photographs, so that a person sees a misreading at once."""

import colorsys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from eedcli.data.labels.mask_values import IGNORE

_LEGEND_ROWS = 14
_LINE = 15


def colour(index: int) -> tuple[int, ...]:
    """Successive hues are a golden angle apart."""
    saturation, brightness = (0.75, 0.5)[index % 2], (0.95, 0.8, 0.6)[index % 3]
    rgb = colorsys.hsv_to_rgb(index * 0.618 % 1, saturation, brightness)
    return tuple(round(255 * value) for value in rgb) if index >= 0 else (0, 0, 0)


def _tag(image: Image.Image, text: str, x: float, y: float, index: int) -> None:
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(12)
    text = "".join(c if c.isprintable() else "?" for c in text[:40])
    width = font.getlength(text) + 4
    x, y = max(0, min(x, image.width - width)), max(0, min(y, image.height - _LINE))
    draw.rectangle((x, y, x + width, y + _LINE - 1), colour(index))
    draw.text((x + 2, y), text, "white" if index == IGNORE else "black", font)


def draw_names(image: Image.Image, indices: Iterable[int], names: Sequence[str]) -> Image.Image:
    for row, index in enumerate(list(indices)[:_LEGEND_ROWS]):
        _tag(image, "ignored" if index == IGNORE else names[index], 0, row * _LINE, index)
    return image


def draw_mask(image: Image.Image, mask: NDArray[Any], names: Sequence[str]) -> Image.Image:
    """With a legend, the largest area first."""
    palette = np.array([*map(colour, range(len(names))), colour(IGNORE)], np.uint8)
    colours = Image.fromarray(palette[mask]).resize(image.size, Image.Resampling.NEAREST)
    present, areas = np.unique(mask, return_counts=True)
    return draw_names(Image.blend(image, colours, 0.55), present[np.argsort(-areas)], names)


def draw_boxes(image: Image.Image, rows: NDArray[Any], names: Sequence[str] = ()) -> Image.Image:
    """Rows begin with x0, y0, x1, y1 on this image, and the class."""
    image, rows = image.copy(), rows[(rows[:, 2:4] >= rows[:, :2]).all(1)]
    for row in rows:
        ImageDraw.Draw(image).rectangle(row[:4].tolist(), outline=colour(int(row[4])), width=2)
    for row in rows if names else ():
        _tag(image, names[int(row[4])], row[0], row[1] - _LINE, int(row[4]))
    return image
