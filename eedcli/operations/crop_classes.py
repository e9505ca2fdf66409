import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from eedcli.data.dataset import Dataset
from eedcli.data.labels.classes import OWN, ClassSet, load_classes
from eedcli.data.labels.records import Record
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File, split_key
from eedcli.errors import BadFile, UsageError, some
from eedcli.files import csv_text, digest
from eedcli.run.operation import Context, Division, Loaded, Operation, Output, Sample
from eedcli.run.options import Options
from eedcli.settings import Cropping


def _folder_name(name: str) -> str:
    escaped = "".join(quote(c, safe="") if c in "/\\\0%" else c for c in name)
    return escaped if escaped[:1] not in ("", ".") else f"_{escaped}"


class CropClasses(Operation):
    command = "crop-classes"
    seeded = uses_device = same_tree = False
    needs_dataset = True

    def __init__(self, settings: Cropping) -> None:
        self.settings = settings

    def divide(self, dataset: Dataset, options: Options) -> Division:
        targets = self._targets = Targets(dataset, options.selection.layout)
        if not (targets.has_boxes or targets.has_masks):
            raise UsageError(f"{targets.root} has no masks or boxes that eed can read.")
        self._classes = self._choose_classes()
        self._records = {r.photo.key: r for r in targets.records if self._label_files(r)}
        stems = Counter(split_key(key)[1] for key in self._records)
        self._shared_stems = {stem for stem, count in stems.items() if count > 1}
        samples = [Sample(r.photo, self._label_files(r)) for r in self._records.values()]
        left_out = {file.key: "not part of a set of crops" for file in dataset.others}
        left_out |= {f.key: "no label" for f in dataset.photos if f.key not in self._records}
        return Division(samples, [], left_out)

    def _choose_classes(self) -> ClassSet:
        targets = self._targets
        if targets.has_boxes:
            own = targets.box_names()
        else:
            try:
                own = [name for name in targets.table.own if name != "background"]
            except BadFile as error:
                raise UsageError(f"{targets.root}: {error}.") from None
        name = self.settings.classes or ("crops11" if targets.layout.street else OWN)
        classes = ClassSet.of(own) if name == OWN else load_classes(name)
        known = own if targets.has_boxes else targets.table.names.values()
        if all(classes.index(name) is None for name in known):
            raise UsageError(
                f"--classes {name} has none of this dataset's classes: {some(own, 9)}."
            )
        return classes

    def _label_files(self, record: Record) -> tuple[File, ...]:
        if self._targets.has_boxes:
            return self._targets.box_files(record)
        files = (record.mask, record.find(record.layout.instances))
        return tuple(dict.fromkeys(filter(None, files))) if record.mask else ()

    def variants(self) -> dict[str, dict[str, Any]]:
        table = None if self._targets.has_boxes else self._targets.table.title
        own = self.settings.classes in (None, OWN) and not self._targets.layout.street
        classes = OWN if own else self._classes.to_json()
        return {"": {"min_size": self.settings.min_size, "classes": classes, "labels": table}}

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        for item in batch:
            record, picture = self._records[item.sample.photo.key], item.picture
            stem = split_key(record.photo.key)[1]
            if stem in self._shared_stems:
                stem += f"-{digest(os.fsencode(record.photo.key))[:8]}"
            profile = {
                key: value for key, value in picture.metadata.items() if key == "icc_profile"
            }
            # PNG, since a second JPEG compression would add a texture of its own.
            blank = replace(picture, alpha=None, format="crop", metadata=profile, native=())
            crops = {
                f"{record.split}/{_folder_name(name)}/{stem}_{'_'.join(map(str, box))}.png": (
                    name,
                    *box,
                )
                for name, box in self._boxes(record, picture.colour.shape[:2])
            }
            notes = {"split": record.split, "crops": crops}
            for key, (_, x0, y0, x1, y1) in crops.items():
                crop = replace(blank, colour=picture.colour[y0:y1, x0:x1])
                yield Output(item, crop, key=key, notes=notes)

    def _boxes(self, record: Record, size: Any) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
        targets, classes = self._targets, self._classes
        boxes = (
            targets.boxes(record, size)
            if targets.has_boxes
            else targets.objects(record, classes, size)
        )
        for box in boxes:
            # Outwards to whole pixels, past the rounding errors of YOLO's fractions.
            x0, y0 = (max(0, math.floor(side + 1e-3)) for side in (box.x0, box.y0))
            x1, y1 = min(size[1], math.ceil(box.x1 - 1e-3)), min(size[0], math.ceil(box.y1 - 1e-3))
            index = classes.index(box.name)
            if (
                index is not None
                and not box.crowd
                and min(x1 - x0, y1 - y0) >= self.settings.min_size
            ):
                yield classes.names[index], (x0, y0, x1, y1)

    def index(self, notes: Mapping[str, Mapping[str, Any]]) -> dict[str, bytes]:
        rows = [["file", "source", "split", "class", "x0", "y0", "x1", "y1"]]
        for source, note in notes.items():
            rows += [[key, source, note["split"], *crop] for key, crop in note["crops"].items()]
        return {"index.csv": csv_text(rows).encode(errors="surrogateescape")}
