"""What the words in file and folder names say. They are the weakest evidence."""

import re
from functools import lru_cache

CLASS_LIKE = re.compile("masks?|labels?|normal|parts|gt|flow|instances?|truth|segs?|inst|anns?")
"""These also name classes of photographs."""
MAP_WORD = re.compile("depths?|disp|disparity|disparities|flow|normals?|transmittance")
"""Labels that are no classes, and may be as varied as a photograph."""
INSTANCE_WORD = re.compile("instances?|inst|insts|panoptic|object|instancegt")
LABEL_WORD = re.compile(
    rf"{CLASS_LIKE.pattern}|{MAP_WORD.pattern}|lbls?|msks?|(train|val|test)?annots?|annotations?"
    r"|semseg|segmaps?|segmentations?|semantics?|panoptic|gts|groundtruths?|trimaps?|mattes?"
    r"|labelids"
)
PHOTO_WORD = re.compile(
    r"images?|imgs?|rgb|photos?|pictures?|pics|jpegimages|frames?|sat|inputs?|originals?"
)
_FILLER = re.compile(
    rf"{LABEL_WORD.pattern}|{PHOTO_WORD.pattern}|colou?r|(class|instance)gt|ground|jpe?g|png"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")
_CITYSCAPES_ENDING = re.compile(r"_(leftImg8bit|rightImg8bit|gtFine|gtCoarse|gtBbox).*")
_PROSE = re.compile(r"(?i)readme.*|licen[cs]es?(-\w+)?|changelog|notice|copying|citation|authors")

NO_SPLIT = "all"
SPLITS = ("train", "val", "test")
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainset", "trainannot", "trainlist"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "evaluation"), "val"),
    **dict.fromkeys(("valset", "valannot", "vallist"), "val"),
    **dict.fromkeys(("test", "testing", "testset", "testannot", "testlist"), "test"),
}


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def word_spans(name: str) -> list[tuple[int, int]]:
    return [match.span() for match in _WORDS.finditer(name)]


@lru_cache(maxsize=65_536)
def is_filler(word: str) -> bool:
    """It says what a file is, and not which sample."""
    return bool(_FILLER.fullmatch(word))


def identity(name: str) -> str:
    """What a photograph's name and its label's have in common."""
    return " ".join(w for w in words(_CITYSCAPES_ENDING.sub("", name)) if not is_filler(w))


def is_prose(stem: str) -> bool:
    return bool(_PROSE.fullmatch(stem))


@lru_cache(maxsize=65_536)
def split_within(name: str) -> tuple[str | None, str]:
    """The one split that a name mentions, and its other words: `cars_train` is train and cars."""
    found = [word for word in words(name) if word in _SPLIT_WORDS or not is_filler(word)]
    splits = {_SPLIT_WORDS[word] for word in found if word in _SPLIT_WORDS}
    if len(splits) != 1:
        return None, " ".join(found)
    return splits.pop(), " ".join(word for word in found if word not in _SPLIT_WORDS)


def split_named(name: str) -> str | None:
    """The split that a folder or a list is named after, as in `val2017` or `train_labels`."""
    split, rest = split_within(name)
    others = [w for w in rest.split() if not w.isdecimal() and w not in ("set", "data", "list")]
    if (split, others) in (("train", ["extra"]), (None, ["unlabeled"])):
        return "train_extra" if split else "unlabeled"
    return None if others else split


def is_hidden(folder: str) -> bool:
    """Such as `.ipynb_checkpoints`, whose files are no samples."""
    return folder.startswith(".") or "/." in folder
