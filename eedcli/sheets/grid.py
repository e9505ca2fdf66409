"""Labelled grids of pictures."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from eedcli.errors import BadFile, UsageError

_GAP, _LINE = 6, 22
_MARK = "eed contact sheet"
_YELLOW = 255, 230, 0

Row = tuple[str | list[str], Sequence[NDArray[np.uint8]]]


def check_sheet_path(path: Path, source: Path) -> None:
    """A sheet may replace an earlier sheet, and nothing else."""
    if path.suffix.lower() != ".png":
        raise UsageError(f"--out {path} should end in .png.")
    if path.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"--out {path} is in SRC, which eed never writes to.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if _MARK.encode() not in file.read(200):
                raise UsageError(f"{path} exists and is no sheet of eed's. Choose another --out.")


def fitted(pixels: NDArray[Any], width: int, resampling: Image.Resampling) -> Image.Image:
    """Within `width` by 1.5 `width`. Enlarged, pixels stay square and sharp."""
    image = Image.fromarray(pixels)
    zoom = min(width / image.width, 1.5 * width / image.height)
    zoom = zoom if zoom < 1 else int(zoom)
    size = (max(1, round(image.width * zoom)), max(1, round(image.height * zoom)))
    return image.resize(size, resampling if zoom < 1 else Image.Resampling.NEAREST)


def outlined(tile: NDArray[np.uint8], values: NDArray[Any], width: int) -> NDArray[np.uint8]:
    """Scaled for the sheet first, so that the lines stay one pixel wide."""
    if values.shape != tile.shape[:2]:
        raise BadFile("its mask has another size")
    shown = np.array(fitted(tile, width, Image.Resampling.LANCZOS))
    small = np.asarray(fitted(values.astype(np.int32), width, Image.Resampling.NEAREST))
    edges = (small[1:, 1:] != small[:-1, 1:]) | (small[1:, 1:] != small[1:, :-1])
    shown[1:, 1:][edges] = _YELLOW
    return shown


def contact_sheet(titles: Sequence[str], rows: Sequence[Row], width: int) -> bytes:
    """A PNG with a title over each column and a caption under each row or tile."""
    grid = [[fitted(tile, width, Image.Resampling.LANCZOS) for tile in tiles] for _, tiles in rows]
    font = ImageFont.load_default(14)
    widest = max(*(tile.width for row in grid for tile in row), *map(font.getlength, titles))
    pitch = int(widest) + _GAP
    heights = [max(tile.height for tile in row) for row in grid]
    size = (_GAP + pitch * len(titles), _LINE + sum(heights) + _LINE * len(rows))
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)

    def write(text: str, x: int, y: int, colour: str) -> None:
        draw.text((x, y + 3), "".join(c if c.isprintable() else "?" for c in text), colour, font)

    for column, title in enumerate(titles):
        write(title, _GAP + column * pitch, 0, "black")
    top = _LINE
    for (caption, _), row, height in zip(rows, grid, heights, strict=True):
        for column, tile in enumerate(row):
            sheet.paste(tile, (_GAP + column * pitch, top))
        for column, text in enumerate([caption] if isinstance(caption, str) else caption):
            write(text, _GAP + column * pitch, top + height, "dimgrey")
        top += height + _LINE
    file = io.BytesIO()
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", _MARK)
    sheet.save(file, "PNG", pnginfo=mark)
    return file.getvalue()
