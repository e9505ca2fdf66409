"""Whether an image's content is that of a label map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eedcli.data.decode import is_deep, opened
from eedcli.data.tree import File
from eedcli.errors import BadFile

_SAMPLED_ROWS = 64


@dataclass(frozen=True)
class Look:
    drawn: bool
    """A few values, in large areas."""
    label_mode: bool
    """Palette or 16 bits: usual for labels and depth, and rare for photographs."""


def look_at(file: File) -> Look | None:
    try:
        with file.open() as stream, opened(stream) as image:
            label_mode = is_deep(image) or image.mode in ("P", "F")
            rows = np.atleast_3d(np.asarray(image))[:: max(1, image.height // _SAMPLED_ROWS), :, :3]
            drawn = _two_toned(rows) if image.format == "JPEG" else _few_values(rows, image)
            return Look(drawn, label_mode)
    except (BadFile, OSError):
        return None


def _few_values(rows: NDArray[Any], image: Image.Image) -> bool:
    values = rows.astype(np.float64) @ 65536.0 ** np.arange(rows.shape[2])
    distinct = len(np.unique(values))
    changes = int(np.count_nonzero(np.diff(values, axis=1)))
    if distinct <= 3:
        return True
    if changes < 8 * distinct:  # Small digits and diffused pictures: each value is met only once.
        return False
    return distinct <= 40 or changes < values.size * (0.03 if image.mode == "L" else 0.1)


def _two_toned(rows: NDArray[Any]) -> bool:
    """A binary mask saved as JPEG, which rings around every edge."""
    return bool(np.mean((rows < 16) | (rows > 239)) > 0.97)
