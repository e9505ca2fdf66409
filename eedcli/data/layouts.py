"""The dataset layouts that are known by name, and where in a tree they are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from eedcli.errors import UsageError


@dataclass(frozen=True)
class Layout:
    """Patterns match the whole name of a folder directly in the dataset's root."""

    name: str
    photos: str
    labels: str
    evidence: str | None = ""
    """What a file below a label folder must match for this to be the layout.
    None where the folder names are unmistakable even alone."""
    masks: str | None = None
    """This and the next two are searched for in the paths of a photograph's label files."""
    instances: str | None = None
    boxes: str | None = None
    table: str | None = None
    """The entry of `labels/tables.yaml` that explains its masks."""
    labelled: str | None = None
    """The photograph folders that labels belong to, if not all."""
    street: bool = False


_PNG, _XML, _TXT = r"\.png$", r"\.xml$", r"\.txt$"
LAYOUTS = (
    Layout(
        "cityscapes",
        r"(left|right)Img8bit\w*",
        r"gt(Fine|Coarse|Bbox)\w*|disparity\w*",
        evidence=None,
        masks=r"_labelIds\.png$",
        instances=r"_instanceIds\.png$",
        table="cityscapes",
        labelled=r"leftImg8bit\w*",
        street=True,
    ),
    Layout(
        "voc",
        "JPEGImages",
        r"Annotations|Segmentation(Class|Object)\w*",
        evidence=None,
        masks="SegmentationClass",
        instances="SegmentationObject",
        boxes=_XML,
        table="voc",
    ),
    Layout(
        "kitti",
        "image_0?[0-3]",
        r"label_2|calib|semantic\w*|instance|(disp|flow|obj)_\w+",
        masks=r"(^|/)semantic/",
        boxes="label_2/",
        table="cityscapes",
        labelled="image_0?2",
    ),
    Layout(
        "coco",
        r"(train|val|test|unlabeled)20\d\d",
        r"annotations|(panoptic|stuff)_\w+",
        boxes=r"\.json$",
    ),
    Layout(
        "camvid",
        "train|val|test",
        "(train|val|test)(annot|_labels)",
        evidence=_PNG,
        masks=_PNG,
        table="camvid",
        street=True,
    ),
    Layout(
        "synthia",
        "RGB",
        "GT|Depth",
        evidence="GT/(LABELS|COLOR)/",
        masks=r"GT/LABELS/.*\.png$",
        instances=r"GT/LABELS/.*\.png$",
        table="synthia",
        street=True,
    ),
    Layout(
        "vkitti2",
        "rgb",
        r"depth|(class|instance)Segmentation|(for|back)ward(Scene)?Flow",
        evidence="frames/",
        boxes=r"bbox\.txt$",
    ),
    Layout(
        "carla",
        r"(?i)(camera)?rgb\w*|img",
        r"(?i)(camera)?(sem|seg)(antic|seg|mentation)?(_\w+)?",
        masks=r"(?i)(^|/)(camera)?(sem|seg)\w*/.*\.png$",
        table="carla",
        street=True,
    ),
    Layout("yolo", "images", "labels", evidence=_TXT, boxes=r"labels/.*\.txt$"),
    Layout(
        "gta5",
        "images",
        "labels",
        evidence=r"/\d{5}\.png$",
        masks=r"labels/.*\.png$",
        table="cityscapes",
        street=True,
    ),
    Layout("voc-boxes", "images", "annotations", evidence=_XML, boxes=_XML),
    Layout("coco", "images", "annotations", evidence=r"\d\.json$", boxes=r"\.json$"),
    Layout(
        "ade20k",
        "images",
        r"annotations\w*",
        evidence=r"/ADE_\w+\.png$",
        masks=r"annotations/.*\.png$",
        table="ade20k",
    ),
    Layout(
        "masks",
        "(?i)images?|imgs?",
        "(?i)masks?|labels|annotations",
        evidence=r"\.(png|jpe?g|tiff?|bmp|gif)$",
        masks=r"(?i)(^|/)(masks?|labels|annotations)/.*\.(png|jpe?g|tiff?|bmp|gif)$",
    ),
)
UNKNOWN = Layout("plain folders", "", "", masks=r"(?i)mask|label|annot|seg|gt", boxes=_XML)
PLAIN_LAYOUTS = ("imagefolder", "flat", "stl10")
"""Every image in these is a photograph."""
CARLA_VERSIONS = ("carla-0.9.13", "carla-0.9.14")
NAMES = (*{layout.name: None for layout in LAYOUTS}, *CARLA_VERSIONS, *PLAIN_LAYOUTS)


def checked(name: str | None) -> str | None:
    if name is not None and name.lower() not in NAMES:
        raise UsageError(f"--layout {name}: the layouts are {', '.join(NAMES)}.")
    return name and name.lower()


@dataclass(frozen=True)
class Part:
    """A folder of a recognised dataset."""

    layout: Layout
    root: str
    holds_photos: bool


def lineage(folder: str) -> Iterator[str]:
    """The folder, its parent, and so on up to the top, which is ""."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def recognise(examples: Mapping[str, Iterable[str]], forced: str | None = None) -> dict[str, Part]:
    """The photograph and label folders of every dataset, given a file of each type per folder."""
    children: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for folder in examples:
        for ancestor in filter(None, lineage(folder)):
            parent, _, name = ancestor.rpartition("/")
            children[parent][name].append(folder)
    forced = "carla" if forced in CARLA_VERSIONS else forced
    parts: dict[str, Part] = {}
    for root, named in sorted(children.items()):
        outer = next((parts[above].layout for above in lineage(root) if above in parts), None)
        for layout in LAYOUTS:
            # Cityscapes' downloads unpack into leftImg8bit_trainvaltest/leftImg8bit and the like.
            if forced not in (None, layout.name) or layout is outer:
                continue
            photos = list(filter(re.compile(layout.photos).fullmatch, named))
            labels = list(filter(re.compile(layout.labels).fullmatch, named))
            if forced or layout.evidence is None:
                fits = bool(photos)
            else:
                kinds = (key for name in labels for f in named[name] for key in examples[f])
                fits = bool(photos) and any(map(re.compile(layout.evidence).search, kinds))
                # Its photographs are a download of their own.
                fits |= layout.name == "vkitti2" and bool(photos) and root.endswith("frames")
            if fits:
                for name in photos + labels:
                    parts[f"{root}/{name}".lstrip("/")] = Part(layout, root, name in photos)
                break
    return parts


def enclosing(root: str) -> Part | None:
    """For a tree that is itself a folder of a dataset, such as `leftImg8bit/train`."""
    for name in reversed(root.split("/")[-3:]):
        if "trainval" in name:  # where a download was unpacked, as in gtFine_trainvaltest
            continue
        for layout in LAYOUTS:
            # `Annotations` and `disparity` are everyday names, unlike their neighbours.
            if layout.evidence is None and not name.startswith(("Annotations", "disparity")):
                if re.fullmatch(layout.photos, name):
                    return Part(layout, "", holds_photos=True)
                if re.fullmatch(layout.labels, name):
                    return Part(layout, "", holds_photos=False)
    return None
