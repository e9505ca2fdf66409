"""A few photographs with their labels drawn over them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.decode import read_rgb
from eedcli.data.labels.classes import ClassSet
from eedcli.data.labels.labels import Labels
from eedcli.errors import EedError
from eedcli.sheets.grid import contact_sheet, fitted

_ACROSS = 4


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
            image = fitted(pixels, width, Image.Resampling.LANCZOS)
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
