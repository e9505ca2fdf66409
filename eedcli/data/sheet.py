"""Labelled grids of pictures."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.decode import read_rgb
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.labels import Labels
from eedcli.errors import BadFile, EedError, UsageError

_GAP, _LINE, _ACROSS = 6, 22, 4
_MARK = "eed contact sheet"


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


def _fitted(pixels: NDArray[Any], width: int, resampling: Image.Resampling) -> Image.Image:
    """Within `width` by 1.5 `width`. Enlarged, pixels stay square and sharp."""
    image = Image.fromarray(pixels)
    zoom = min(width / image.width, 1.5 * width / image.height)
    zoom = zoom if zoom < 1 else int(zoom)
    size = (max(1, round(image.width * zoom)), max(1, round(image.height * zoom)))
    return image.resize(size, resampling if zoom < 1 else Image.Resampling.NEAREST)


def label_sheet(
    dataset: Dataset, kinds: Sequence[Labels], count: int, width: int, white_level: int | None
) -> bytes:
    """A few photographs of each kind of target, spread over the splits and classes."""
    tiles = []
    for labels in kinds:
        classes = ClassSet.of(labels.names)
        photos = [photo for photo in labels.photos if photo.key in labels.files]
        wanted = min(len(photos), max(_ACROSS, count // len(kinds)))
        for photo in (photos[(2 * i + 1) * len(photos) // (2 * wanted)] for i in range(wanted)):
            try:
                pixels, target = labels.example(photo, classes, white_level)
            except EedError:
                continue  # The report names it.
            image = _fitted(pixels, width, Image.Resampling.LANCZOS)
            drawn = labels.draw(image, target, classes.names, image.width / pixels.shape[1])
            tiles.append((f"{labels.splits.of[photo.key]}: {photo.key[-36:]}", np.asarray(drawn)))
    for photo in () if tiles else dataset.photos[:: max(1, len(dataset.photos) // count)][:count]:
        with suppress(EedError):
            tiles.append((f"no label: {photo.key[-32:]}", read_rgb(photo, white_level)))
    if not tiles:
        raise EedError("No photograph could be read, so there is nothing to draw.")
    rows = [tiles[start : start + _ACROSS] for start in range(0, len(tiles), _ACROSS)]
    captioned = [([name for name, _ in row], [tile for _, tile in row]) for row in rows]
    return contact_sheet([""] * len(rows[0]), captioned, width)


def outlined(tile: NDArray[np.uint8], values: NDArray[Any], width: int) -> NDArray[np.uint8]:
    """Scaled for the sheet first, so that the lines stay one pixel wide."""
    if values.shape != tile.shape[:2]:
        raise BadFile("its mask has another size")
    shown = np.array(_fitted(tile, width, Image.Resampling.LANCZOS))
    small = np.asarray(_fitted(values.astype(np.int32), width, Image.Resampling.NEAREST))
    shown[1:, 1:][(small[1:, 1:] != small[:-1, 1:]) | (small[1:, 1:] != small[1:, :-1])] = (
        255,
        230,
        0,
    )
    return shown


def contact_sheet(
    titles: Sequence[str],
    rows: Sequence[tuple[str | list[str], Sequence[NDArray[np.uint8]]]],
    width: int,
) -> bytes:
    """A PNG with a title over each column and a caption under each row or tile."""
    grid = [[_fitted(tile, width, Image.Resampling.LANCZOS) for tile in tiles] for _, tiles in rows]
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
