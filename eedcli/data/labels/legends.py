"""What a dataset's mask values mean: as the user says, as a class file says, by a known table if
the data show that it is theirs, or else each value for itself."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import numpy as np
from numpy.typing import NDArray

from eedcli.cluster import allowed_cores
from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.layouts import CARLA_VERSIONS
from eedcli.data.labels import mask_values
from eedcli.data.labels.class_files import COLOURED, ClassFiles, ClassNames, described, value_of
from eedcli.data.labels.formats import voc
from eedcli.data.labels.mask_values import VOID, WHITE, Legend, Mask, named_legend, read_mask
from eedcli.data.text import read_lines, reading
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, UsageError, some

MAX_CLASSES = 256
_PROBED = 8
_RINGING, _LOW_IDS = 48, 32
_ROAD, _SKY, _ROAD_COLOUR = 7, 23, COLOURED | 0x804080

Pairs = Mapping[str, Sequence[File]]
"""Each photograph's masks."""


def legend_for(dataset: Dataset, pairs: Pairs, ids: str | None) -> Legend:
    """`ids` names the table that the layout suggests."""
    files = list({file.key: file for masks in pairs.values() for file in masks}.values())
    legend = None
    if not (names := described(dataset)):
        known = _known(dataset, pairs, ids) if ids else None
        folders = {file.folder for file in files}
        # A benchmark's ids stay what they are, beside a list of the classes that it scores.
        if known is None or known.title == "voc":
            names = ClassFiles(dataset).of(folders)
        legend = None if names else known
    legend = legend or _from_values(dataset, files, names)
    if (void := dataset.description.void) is None:
        return legend
    try:
        ignored = dict.fromkeys(map(value_of, void), VOID)
    except ValueError:
        raise UsageError(
            "The description's void should be values, as in 255 or '#000000'."
        ) from None
    left = {**legend.names, **ignored}
    return replace(legend, names=left, own=[n for n in legend.own if n in set(left.values())])


def _probes(pairs: Pairs) -> dict[str, Mask]:
    found = {}
    for key in list(pairs)[:: max(1, len(pairs) // _PROBED)]:
        with suppress(BadFile):
            found[key] = read_mask(pairs[key][0])
    return found


def _known(dataset: Dataset, pairs: Pairs, ids: str) -> Legend | None:
    flag = dataset.selection.layout
    if ids == "carla" and flag in CARLA_VERSIONS:
        return named_legend(flag)
    if ids == "ade20k":
        return _ade20k(dataset)
    is_said = flag not in (None, "carla", *CARLA_VERSIONS)
    if not (is_said or _SHOWN[ids](dataset, _probes(pairs))):
        return None
    return named_legend("cityscapes" if ids == "gta5" else ids)


def _fit(title: str, dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    """Other sets borrow these file names. Lost and Found's begin with a number."""
    names = named_legend(title).names.keys()
    fitting = sum(set(mask.present) <= names for mask in masks.values())
    borrowed = (re.match(r"\d+_.*Img8bit", split_key(key)[1]) for key in masks)
    return fitting * 2 >= len(masks) and not any(borrowed)


def _is_pascal(dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    """Many sets borrow its folders. In its own, the XML names the classes that the masks show."""
    names, agree = named_legend("voc").names, []
    xmls = {file.stem: file for file in dataset.with_suffix(".xml")}
    for key, mask in masks.items():
        if not set(mask.present) <= names.keys():
            return False
        with suppress(BadFile, KeyError):
            objects = {box.name for box in voc.read(xmls[split_key(key)[1]]).boxes}
            agree.append({names[value] for value in mask.present} <= {*objects, "background", VOID})
    if agree:
        return sum(agree) * 2 > len(agree)
    return all(re.fullmatch(r"20(0[7-9]|1[0-2])_\d{6}", split_key(key)[1]) for key in masks)


def _is_camvid(dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    sequences = ("0001TP", "0006R0", "0016E5", "Seq05VD")
    named = all(split_key(key)[1].startswith(sequences) for key in masks)
    return named and all(mask.present[-1] <= WHITE for mask in masks.values())


def _is_gta5(dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    present = {value for mask in masks.values() for value in mask.present}
    if _ROAD not in present or not present <= named_legend("cityscapes").names.keys():
        return False
    paletted = all(mask.palette is not None for mask in masks.values())
    if paletted and (_SKY in present or any(_ROAD_COLOUR in m.colours for m in masks.values())):
        return True
    if present >= set(range(_ROAD)):  # Classes that are counted from 0.
        return False
    raise UsageError(
        f"{dataset.tree.root} is laid out like GTA5, but its masks do not have that palette. Give "
        "--layout gta5 if they hold Cityscapes' label ids, else --layout masks."
    )


def _is_carla(dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    if dataset.selection.layout == "carla" or any(
        len(mask.present) > 1 and (mask.red_tags is not None or _ROAD_COLOUR in mask.colours)
        for mask in masks.values()
    ):
        raise UsageError(
            f"{dataset.tree.root} looks like CARLA, whose tags changed in 0.9.14. Give --layout "
            f"{' or '.join(CARLA_VERSIONS)}, or --layout masks if it is something else."
        )
    return False


def _is_synthia(dataset: Dataset, masks: Mapping[str, Mask]) -> bool:
    return all(m.channels.dtype == np.uint16 and m.channels.shape[2] == 3 for m in masks.values())


_SHOWN: dict[str, Callable[[Dataset, Mapping[str, Mask]], bool]] = {
    "cityscapes": partial(_fit, "cityscapes"),
    "cityscapes-train-ids": partial(_fit, "cityscapes-train-ids"),
    "voc": _is_pascal,
    "camvid": _is_camvid,
    "gta5": _is_gta5,
    "carla": _is_carla,
    "synthia": _is_synthia,
    "synthia-video": _is_synthia,
}


def _ade20k(dataset: Dataset) -> Legend:
    """Named from the dataset's `objectInfo150.txt`; without that, by number."""
    own = [str(number) for number in range(1, 151)]
    for file in dataset.with_suffix(".txt"):
        if file.key.endswith("objectInfo150.txt"):
            with reading(file, "ADE20K's list of classes"):
                own = [row.split("\t")[-1].strip() for row in read_lines(file)[1:]]
    return Legend.of("ade20k", dict(enumerate([VOID, *own])))


class _Tones(Enum):
    TWO = auto()
    """Black and white, or too faint to tell."""
    SOFT = auto()
    MORE = auto()


@dataclass(frozen=True)
class _Summary:
    key: str
    present: list[int]
    colours: list[int]
    tones: _Tones
    paletted: bool


def _summary(file: File) -> _Summary | None:
    try:
        mask = read_mask(file)
    except BadFile:
        return None  # It fails by name in its turn.
    present, colours = mask.present[: MAX_CLASSES + 1], mask.colours[: MAX_CLASSES + 1]
    return _Summary(file.key, present, colours, _tones(mask), mask.palette is not None)


def _tones(mask: Mask) -> _Tones:
    """Soft, if all other values lie in a thin band between black and white."""
    import cv2

    if (grey := mask.shown_grey) is None:
        return _Tones.MORE
    slack = _RINGING if mask.lossy else 0
    between: NDArray[np.bool_] = (grey > slack) & (grey < WHITE - slack)
    if not between.any():
        return _Tones.SOFT if mask.lossy and grey.max() > slack else _Tones.TWO

    if not mask.lossy and grey[between].max() < _LOW_IDS and len(mask.present) <= 8:
        return _Tones.MORE  # An edge passes through the middle greys.

    def near(where: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
        square = np.ones((2 * reach + 1,) * 2, np.uint8)
        return cv2.dilate(np.ascontiguousarray(where).view(np.uint8), square) > 0

    grey = np.ascontiguousarray(grey, np.uint8)
    level = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= slack // 8
    blended = len(mask.present) > 32 and not mask.lossy
    if (between & level).sum() > (0.1 * between.sum() if blended or mask.lossy else 0):
        return _Tones.MORE
    reach = max(8, min(grey.shape) // 20) if blended else 4
    dark = WHITE // 2 if blended else slack
    in_band = near(grey > WHITE // 2, reach) & near(grey <= dark, reach)
    if in_band[between].mean() > (0.5 if blended else 0.8) and grey.max() >= WHITE - _RINGING:
        return _Tones.SOFT
    return _Tones.TWO if grey.max() < WHITE and len(mask.present) > 8 else _Tones.MORE


def _from_values(dataset: Dataset, files: Sequence[File], names: ClassNames | None) -> Legend:
    if names and names.file is None and names.by_value.keys() <= {0, WHITE}:
        return Legend.of(names.source, {0: VOID, WHITE: VOID} | names.by_value, two_valued=True)
    with ThreadPoolExecutor(allowed_cores()) as pool:
        found = list(filter(None, pool.map(_summary, files)))
    values = {value for summary in found for value in summary.present}
    tones = [summary.tones for summary in found]
    # One mask in ten may have a blot that was smeared.
    two_valued = tones.count(_Tones.MORE) <= 0.1 * tones.count(_Tones.SOFT)
    two_valued &= str(WHITE) not in (dataset.description.void or ())
    if names:
        return _from_names(dataset, names, found, two_valued=two_valued and not values <= {0, 1})
    if two_valued and not values <= {0, 1}:
        return Legend.of("masks", {0: "0", WHITE: str(WHITE)}, two_valued=True)
    if not found:
        read_mask(files[0])  # for its error
    return _each_value(dataset, found, values)


def _each_value(dataset: Dataset, found: Sequence[_Summary], values: set[int]) -> Legend:
    most = max(found, key=lambda summary: len(summary.present))
    if len(values) > MAX_CLASSES or (len(most.present) > 100 and not most.paletted):
        doubt = f"masks such as {most.key} have too many values for each to be a class"
        raise dataset.undecided(doubt, "classes: {0: background, 255: object}")
    counts = {len(summary.present) for summary in found}
    gapless = all(summary.present == list(range(len(summary.present))) for summary in found)
    shown = {pair for s in found for pair in zip(s.present, s.colours, strict=True)}
    # GIF's writers number the colours of each file anew.
    renumbered = gapless and len(shown) > len(values) and all(s.paletted for s in found)
    if gapless and len(counts) > 3 and not renumbered:
        doubt = f"masks such as {most.key} count from 0 without a gap, as numbers of instances do"
        two = "classes: {0: background, 255: object}  # if all but 0 are objects of one class"
        raise dataset.undecided(doubt, two, f"# or classes: {list(range(max(counts)))}")
    if max(values) >= COLOURED or renumbered:
        values = {colour for summary in found for colour in summary.colours}
    names = {value: mask_values.spelled(value) for value in sorted(values)}
    return Legend.of("masks", names | ({WHITE: VOID} if WHITE in values else {}))


def _from_names(
    dataset: Dataset, names: ClassNames, found: Iterable[_Summary], *, two_valued: bool
) -> Legend:
    by_value = {v: VOID if name.casefold() == VOID else name for v, name in names.by_value.items()}
    if two_valued and len(names.names) == 2:
        first, second = names.names
        if by_value.get(WHITE, by_value.get(mask_values.as_colour(WHITE))) == first:
            first, second = second, first
        return Legend.of(names.source, {0: first, WHITE: second}, two_valued=True)
    legend = Legend.of(names.source, by_value | {WHITE: by_value.get(WHITE, VOID)})
    known = by_value.keys() | (set() if two_valued else {WHITE})
    misfits = [s for s in found if not (set(s.present) <= known or set(s.colours) <= known)]
    # A list without the background is off by one. A stray value in a few masks fails by name.
    last = len(names.names)
    if names.file and ((two_valued and misfits) or any(last in s.present for s in misfits)):
        examples = some([summary.key for summary in misfits], 3)
        doubt = f"{names.source} does not name all the values of {examples}"
        guess = dict(enumerate(["background", *names.names[:20]]))
        cure = {0: "background", WHITE: names.names[-1]} if two_valued else guess
        raise dataset.undecided(doubt, classes=cure)
    return legend
