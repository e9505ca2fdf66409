"""Whether an image's content is that of a photograph or of a label map."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eedcli.data.images.decode import opened
from eedcli.data.images.orientation import Size
from eedcli.data.tree import File
from eedcli.errors import BadFile

_SAMPLED_ROWS = 64
_MOST_IDS = 40
_SHADING = 12  # the largest usual step between neighbouring shades
_RINGING = 24  # grey levels that JPEG adds around an edge


class Content(IntEnum):
    """From the least like a label to the most."""

    PICTURE = 0
    SOFT_MASK = 1
    """Flat areas with blurred or compressed edges. Line drawings are the same."""
    MASK = 2
    """A few values in flat areas. So are silhouettes."""
    BLANK = 3


@dataclass(frozen=True)
class Look:
    content: Content
    size: Size
    busy: float
    """The share of pixels that differ from their neighbour."""
    grey: bool
    deep: bool
    lossy: bool
    dark: bool

    @property
    def textured(self) -> bool:
        return self.content is Content.PICTURE and self.busy > 0.3

    def is_plainer_than(self, other: "Look") -> bool:
        """As a colour mask is after JPEG or smooth resizing, which leave no area quite flat."""
        return self.busy < max(0.8 * other.busy, min(0.65, other.busy - 0.02))

    def is_label_beside(self, other: "Look") -> bool:
        if self.content is Content.PICTURE:  # Depth, a matte or a heat map has one calm channel.
            calm = self.busy < min(0.1 if self.lossy else 0.35, other.busy / 2.5)
            deeper = self.deep and not other.deep
            return other.textured and (calm or deeper if self.grey else calm and self.busy < 0.06)
        if self.content is Content.SOFT_MASK:
            richer = other.busy > 1.5 * self.busy or (self.grey and not other.grey)
            return other.content is Content.PICTURE and richer
        # A posterised photograph has few values too, but far more edges.
        return other.content < Content.MASK or other.busy > max(0.15, 4 * self.busy)


def look_at(file: File) -> Look | None:
    """None for a file that cannot be read, which will fail by name in its turn."""
    try:
        with file.open() as stream, opened(stream) as image:
            lossy = image.format in ("JPEG", "MPO")
            shown = image.convert("RGB") if image.mode in ("P", "CMYK") else image
            pixels = np.atleast_3d(np.asarray(shown.convert("L") if shown.mode == "1" else shown))
    except (BadFile, OSError):
        return None
    return look_of(pixels[..., : 1 if pixels.shape[2] < 3 else 3], lossy=lossy)


def is_plainly_a_picture(pixels: NDArray[Any]) -> bool:
    """Few calls, since every photograph of a run is asked."""
    rows = pixels[:: max(1, len(pixels) // 16), :, 0]
    busy = np.count_nonzero(rows[:, 1:] != rows[:, :-1]) > rows.size / 2
    # Shifted so that white comes to lie beside black.
    return bool(busy and np.count_nonzero(rows + _RINGING > 2 * _RINGING) > rows.size / 2)


def look_of(pixels: NDArray[Any], *, lossy: bool) -> Look:
    """Of H x W x 1 or 3."""
    rows = pixels[:: max(1, len(pixels) // _SAMPLED_ROWS)].astype(np.float64)
    rows = np.nan_to_num(rows, posinf=0, neginf=0) if pixels.dtype.kind == "f" else rows
    grey = bool(np.ptp(rows, axis=2).max() <= 2 * lossy) if rows.shape[2] == 3 else True
    values = rows @ 65536.0 ** np.arange(rows.shape[2])
    changes = values[:, 1:] != values[:, :-1]
    busy, deep = float(changes.mean()) if changes.size else 0.0, pixels.itemsize > 1
    levels, counts = np.unique(values, return_counts=True)
    ground = rows[values == levels[counts.argmax()]][0]
    step = np.median(np.abs(np.diff(rows, axis=1)[changes]).max(1)) if busy else np.inf
    are_ids = grey and not lossy and 0 <= rows.min() <= rows.max() < _MOST_IDS
    is_shaded = step <= 2 and len(levels) > 3 if are_ids else step <= _SHADING
    ringing = _RINGING * (1 + lossy) if grey else _RINGING // 2
    if len(levels) == 1:
        content = Content.BLANK if (pixels == pixels[0, 0]).all() else Content.MASK
    elif is_shaded and busy > 0.05 and not lossy:
        # A sky with few shades has flat areas too, but they hardly differ.
        content = Content.SOFT_MASK if _is_two_toned(rows, ground, _RINGING) else Content.PICTURE
    elif len(levels) <= 3 or (not lossy and _has_hard_edges(changes, len(levels), step)):
        content = Content.MASK
    elif busy > (0.6 if lossy else 0.3) and not are_ids:
        content = Content.PICTURE
    elif are_ids or _is_two_toned(rows, ground, ringing):
        content = Content.SOFT_MASK
    else:
        content = Content.SOFT_MASK if _has_flat_colours(rows, values, ground) else Content.PICTURE
    size = pixels.shape[0], pixels.shape[1]
    dark = bool(np.median(rows[..., 0]) < 128)
    return Look(content, size, busy, grey, deep, lossy, dark)


def _has_hard_edges(changes: NDArray[np.bool_], levels: int, step: float) -> bool:
    count = int(np.count_nonzero(changes))
    # Where shades blend, as in a digit, one change follows another.
    blended = np.count_nonzero(changes[:, 1:] & changes[:, :-1]) / max(1, count)
    if count > 0.25 * changes.size or blended > (0.7 if levels <= 8 else 0.4):
        return False
    # Instances are more, and stand out from their ground.
    return levels <= _MOST_IDS or (step > 3 and count < 0.12 * changes.size)


def _is_two_toned(rows: NDArray[Any], ground: NDArray[Any], ringing: int) -> bool:
    """Whether nearly all is ground, or else as far from it as anything is."""
    distance = np.abs(rows - ground).max(2)
    figure, full = distance > ringing, distance > 0.7 * distance.max()
    if not 100 < distance.max() <= 255 or np.median(distance[~figure]) > 1:
        return False
    return bool((~figure | full).mean() > 0.82 and full.sum() > 0.25 * figure.sum())


def _has_flat_colours(rows: NDArray[Any], values: NDArray[Any], ground: NDArray[Any]) -> bool:
    distance = np.abs(rows - ground).max(2)
    if not 64 < distance.max() <= 255:
        return False
    figure = distance > _RINGING
    calm = np.abs(np.diff(rows, axis=1, prepend=rows[:, :1])).max(2) <= 1
    counts = np.sort(np.unique(values[figure], return_counts=True)[1])
    few = counts[-8:].sum() > 0.4 * counts.sum() and counts[-1] > 0.15 * counts.sum()
    return bool(few and calm[figure].mean() > 0.55 and calm.mean() > 0.7)
