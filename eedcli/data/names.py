"""What the words in file and folder names say."""

import re

CLASS_LIKE = "masks?|labels?|normals?"  # These also name classes of photographs.
LABEL_WORD = re.compile(
    rf"{CLASS_LIKE}|lbls?|msk|\w*annots?|annotations?|anns?|segs?|semseg|segmaps?|segmentations?"
    r"|semantics?|panoptic|instances?|inst|gts?|groundtruth|truth|depths?|disp|disparity|flow"
    r"|trimaps?|mattes?|parts|labelids"
)
LABEL_HINT = re.compile(LABEL_WORD.pattern.replace(r"\w*", ""))  # a quick first test
PHOTO_WORD = re.compile(r"images?|imgs?|rgb|photos?|pictures?|jpegimages|frames?|sat")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")
_CITYSCAPES_ENDING = re.compile(r"_(leftImg8bit|rightImg8bit|gtFine|gtCoarse|gtBbox).*")
_FILLER = re.compile(rf"{LABEL_WORD.pattern}|{PHOTO_WORD.pattern}|colou?r|(class|instance)gt")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def identity(name: str) -> str:
    """What a photograph's name and its label's have in common."""
    return " ".join(w for w in words(_CITYSCAPES_ENDING.sub("", name)) if not _FILLER.fullmatch(w))


def split_named(name: str) -> str | None:
    """The split that a folder or a list is named after, as in `val2017` or `train_labels`."""
    parts = [word for word in words(name) if not (word.isdecimal() or _FILLER.fullmatch(word))]
    if parts in (["train", "extra"], ["unlabeled"]):
        return "_".join(parts)
    parts = [word for word in parts if word not in ("set", "data", "list")]
    return _SPLITS.get(parts[0]) if len(parts) == 1 else None
