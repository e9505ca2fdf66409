"""What eed has understood of a dataset, as a description that a user can edit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.description import Description
from eedcli.data.discovery.groups import Role, patterns_for, patterns_of
from eedcli.data.discovery.names import split_named
from eedcli.data.discovery.patterns import literal, match, matching
from eedcli.data.labels.mask_values import VOID, spelled
from eedcli.data.labels.targets import Targets
from eedcli.errors import UsageError

_HEADING = """\
# Edit this, and give it as --layout FILE. What is left out is worked out from the dataset.
# {id} ties a label to its photograph, {split} and {class} name those, * is anything in a name.
"""


def describe(targets: Targets, doubts: list[str]) -> str:
    dataset = targets.dataset
    said = dict(_photographs(dataset))
    for read in (_masks, _boxes, _table):
        with suppress(UsageError):
            said |= dict(read(targets))
    said = {key: value for key, value in said.items() if value} | dataset.description.said()
    text = Description.model_validate(_with_fields(said, targets)).to_yaml()
    notes = (f"# {line}\n" for doubt in doubts for line in doubt.splitlines())
    return _HEADING + text + "".join(notes)


def _photographs(dataset: Dataset) -> Iterator[tuple[str, Any]]:
    yield "layout", dataset.selection.layout
    patterns = patterns_for(g for g in dataset.groups if g.role is Role.PHOTOGRAPHS)
    yield "photographs", patterns
    labels = list(matching(patterns, dataset.label_images))
    kept = patterns_of(labels)
    yield "keep", [literal(f.key) for f in labels] if any(matching(kept, dataset.photos)) else kept


def _masks(targets: Targets) -> Iterator[tuple[str, Any]]:
    masks, layout = targets.masks, targets.dataset.layout
    if not masks or (layout and layout.masks):
        return
    chosen = {files[0].key: files[0] for files in masks.files.values()}
    patterns = patterns_of(chosen.values())
    paired = masks.pair(patterns)
    if any(len(files) > 1 for files in paired.values()) or any(matching(patterns, masks.photos)):
        return
    yield "masks", patterns
    legend = masks.legend
    if legend.title == "masks" or legend.two_valued:
        yield "classes", {spelled(v): name for v, name in legend.names.items() if name != VOID}


def _boxes(targets: Targets) -> Iterator[tuple[str, Any]]:
    boxes = targets.boxes
    if len(boxes.formats) == 1 and not targets.dataset.layout:
        yield "boxes", patterns_of([files[0] for files in boxes.files.values() if files])
        yield "box_format", boxes.formats[0]


def _table(targets: Targets) -> Iterator[tuple[str, Any]]:
    categories = targets.categories
    used = [file for file in categories.tables if (file,) in categories.files.values()]
    yield "table", patterns_of(used) if len(used) == len(categories.tables) else None


def _with_fields(said: dict[str, Any], targets: Targets) -> dict[str, Any]:
    """With {split} for the split folders and {id} in the names, where that changes nothing."""
    dataset, keys = targets.dataset, [key for key in ("photographs", "masks") if key in said]
    if dataset.description.photographs or dataset.description.masks:
        return said

    def replaced(old: str, new: str) -> dict[str, list[str]]:
        return {key: [re.sub(old, new, own, count=1) for own in said[key]] for key in keys}

    with suppress(UsageError):
        labels = targets.masks or targets.boxes or targets.categories
        by_split = replaced(r"\{(train|val|test)[a-z]*(,(train|val|test)[a-z]*)+\}", "{split}")
        fields = ((match(by_split["photographs"], p.key) or {}, p.key) for p in dataset.photos)
        if all(split_named(f.get("split", "")) == labels.splits.of.get(key) for f, key in fields):
            said = _if_same_images(said, by_split, dataset)
    by_id = replaced(r"\*(?=[^/]*$)", "{id}")
    if "masks" in said:
        pairs = [(key, files[0].key) for key, files in targets.masks.files.items()]
        ids = [(match(by_id["photographs"], a), match(by_id["masks"], b)) for a, b in pairs]
        if all(a == b for a, b in ids) and len({str(a) for a, _ in ids}) == len(ids):
            said = _if_same_images(said, by_id, dataset)
    return said


def _if_same_images(
    said: dict[str, Any], changed: dict[str, list[str]], dataset: Dataset
) -> dict[str, Any]:
    files = dataset.photos + dataset.label_images
    same = (list(matching(said[k], files)) == list(matching(changed[k], files)) for k in changed)
    return said | changed if all(same) else said
