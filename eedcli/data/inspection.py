"""What every command will make of a dataset."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from eedcli.data.discovery.groups import patterns_of
from eedcli.data.discovery.names import SPLITS
from eedcli.data.labels.labels import Labels
from eedcli.data.labels.mask_values import VOID, spelled
from eedcli.data.labels.masks import Masks
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File, collect
from eedcli.errors import BadFile, UsageError, cause_of

_PER_TASK = 256


@dataclass(frozen=True)
class Found:
    """One kind of target."""

    labels: Labels
    splits: dict[str, int]
    """Labelled photographs."""
    unlabelled: dict[str, int]
    classes: dict[str, int]
    """Boxes of each class, or else the photographs that show it."""
    files: list[str]
    faults: dict[str, str]
    """By photograph."""

    @property
    def ignored(self) -> list[str]:
        """The values of masks that count as no class."""
        names = self.labels.legend.names if isinstance(self.labels, Masks) else {}
        return [spelled(value) for value, name in names.items() if name == VOID]


@dataclass
class Inspection:
    targets: Targets
    found: list[Found] = field(default_factory=list)
    """First the kind that labels the most photographs from files."""
    doubts: list[str] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """Why, by pattern."""


def inspect(targets: Targets, workers: int, progress: Callable[[float, int], None]) -> Inspection:
    result, dataset = Inspection(targets), targets.dataset
    try:
        dataset.refuse_doubt()
    except UsageError as error:
        result.doubts.append(str(error))
    for kind in ("masks", "boxes", "categories"):
        try:
            labels = getattr(targets, kind)
            if labels and (labels.sources or len(labels.names) > 1):  # One folder is no class.
                result.found.append(_found(labels, workers, progress))
        except UsageError as error:
            result.doubts += [str(error)] * (str(error) not in result.doubts)
    result.found.sort(key=lambda found: (not found.files, -sum(found.splits.values())))
    result.unread = _unread(result)
    return result


def _found(labels: Labels, workers: int, progress: Callable[[float, int], None]) -> Found:
    split_of, classes = labels.splits.of, Counter(dict.fromkeys(labels.names, 0))
    counted = {key for key in labels.files if split_of[key] in labels.counts}
    photos = [photo for photo in labels.photos if photo.key in counted]
    faults = {}

    def read(start: int) -> Counter[str]:
        counts: Counter[str] = Counter()
        for photo in photos[start : start + _PER_TASK]:
            try:
                labels.turn(photo)
                counts.update(labels.names_in(photo))
            except (BadFile, OSError) as error:
                faults[photo.key] = cause_of(error)
        return counts

    with ThreadPoolExecutor(workers) as pool:
        for index, counts in enumerate(pool.map(read, range(0, len(photos), _PER_TASK)), 1):
            classes.update({name: counts[name] for name in counts.keys() & classes.keys()})
            progress(index * _PER_TASK, len(photos))
    splits, unlabelled = map(_ordered, (labels.counts, Counter(split_of.values()) - labels.counts))
    files = patterns_of(labels.sources)
    return Found(labels, splits, unlabelled, classes, files, dict(sorted(faults.items())))


def _ordered(counts: Counter[str]) -> dict[str, int]:
    return {split: counts[split] for split in (*SPLITS, *sorted(counts)) if counts[split]}


def _unread(result: Inspection) -> dict[str, str]:
    dataset = result.targets.dataset
    read = {file.key for found in result.found for file in found.labels.consulted}
    unread: dict[str, str] = {}

    def note(files: Sequence[File], why: str) -> None:
        unread.update(dict.fromkeys(patterns_of(files), why))

    images = {file.key for g in dataset.groups for file in g.files}
    masks = [file for file in dataset.label_images if file.key not in read]
    note(masks, "label images, but no sample's mask")
    others = [f for f in dataset.others if f.key not in read and f.key not in images]
    note(others, "no labels, classes or splits that eed takes")
    if result.found:
        samples = {photo.key for found in result.found for photo in found.labels.photos}
        note([p for p in dataset.photos if p.key not in samples], "photographs, but no samples")
    reasons = dataset.tree.left_out | dataset.tree.unreadable | dataset.strays
    for why, keys in collect((why, key) for key, why in reasons.items()).items():
        if why != "eed's record":
            note([File("", key, 0, 0) for key in keys], why)
    return unread
