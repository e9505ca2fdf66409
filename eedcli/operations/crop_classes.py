import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import Field

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.images.orientation import upright
from eedcli.data.labels.classes import OWN, ClassSet, is_background, load_classes
from eedcli.data.labels.masks import Masks
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File
from eedcli.errors import UsageError, some
from eedcli.files import csv_text, digest
from eedcli.pipeline.operation import BOTH, Context, Division, Loaded, Operation, Output, Sample
from eedcli.pipeline.options import Options
from eedcli.settings import Count, Flag, Settings

_CLASSES_HELP = "A class set, a file, or own.  [default: crops11 for street scenes, else own]"


def _folder_name(name: str) -> str:
    escaped = "".join(quote(c, safe="") if c in "/\\\0%" else c for c in name)
    return escaped if escaped[:1] not in ("", ".") else f"_{escaped}"


class Cropping(Settings):
    command = "crop-classes"
    default_preset = "crops"

    classes: Annotated[
        str | None, Field(exclude=True), Flag(_CLASSES_HELP, "SET", is_path=True)
    ] = None
    min_size: Annotated[Count, Field(ge=1), Flag("Least width and height.  [default: 32]", "PX")]


class CropClasses(Operation):
    """The crops come from boxes, instances or connected segments. index.csv says where each is
    from."""

    settings_type = Cropping
    seeded = uses_device = same_tree = False
    needs_dataset = True
    cue = BOTH

    def divide(self, dataset: Dataset, options: Options) -> Division:
        targets = Targets(dataset)
        labels = self._labels = targets.boxes or targets.masks
        if not labels:
            raise UsageError(
                f"{dataset.tree.root} has no masks or boxes that eed can read. See `eed inspect`."
            )
        self._street = bool(dataset.layout and dataset.layout.street) and self._table != "masks"
        self._classes, self._splits = self._choose_classes(), labels.splits.of
        photos = [photo for photo in labels.photos if photo.key in labels.files]
        stems = Counter(photo.stem for photo in photos)
        self._shared_stems = {stem for stem, count in stems.items() if count > 1}
        # The lists too, since a crop's place follows from its split.
        lists = tuple(labels.splits.sources)
        samples = [Sample(photo, labels.files[photo.key] + lists) for photo in photos]
        left_out = {file.key: "not part of a set of crops" for file in dataset.others}
        left_out |= {f.key: "no label" for f in dataset.photos if f.key not in labels.files}
        own = self.settings.classes in (None, OWN) and not self._street
        settings = {"classes": OWN if own else self._classes.to_json(), "labels": self._table}
        return Division(samples, [], left_out, settings=settings)

    @property
    def _table(self) -> str | None:
        return self._labels.legend.title if isinstance(self._labels, Masks) else None

    def _choose_classes(self) -> ClassSet:
        labels = self._labels
        own = known = labels.names
        if isinstance(labels, Masks):
            own = [name for name in own if not is_background(name)]
            known = list(labels.legend.names.values())
        name = self.settings.classes or ("crops11" if self._street else OWN)
        classes = ClassSet.of(own) if name == OWN else load_classes(name)
        if all(classes.index(name) is None for name in known):
            raise UsageError(
                f"--classes {name} has none of this dataset's classes: {some(own, 9)}."
            )
        return classes

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        for item in batch:
            photo, picture = item.sample.photo, item.picture
            colour = upright(picture.colour, self._labels.turn(photo))
            split, stem = self._splits[photo.key], photo.stem
            if stem in self._shared_stems:
                stem += f"-{digest(os.fsencode(photo.key))[:8]}"
            profile = {k: v for k, v in picture.metadata.items() if k == "icc_profile"}
            # PNG, since a second JPEG compression would add a texture of its own.
            blank = replace(picture, alpha=None, format="crop", metadata=profile, native=())
            folder = _folder_name(split)
            crops = {
                f"{folder}/{_folder_name(name)}/{stem}_{'_'.join(map(str, box))}.png": (name, *box)
                for name, box in self._boxes(photo, colour.shape[:2])
            }
            notes = {"split": split, "crops": crops}
            for key, (_, x0, y0, x1, y1) in crops.items():
                crop = replace(blank, colour=colour[y0:y1, x0:x1])
                yield Output(item, crop, key=key, notes=notes)

    def _boxes(self, photo: File, size: Any) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
        classes = self._classes
        for box in self._labels.objects(photo, classes, size):
            # Outwards to whole pixels, past the rounding errors of YOLO's fractions.
            x0, y0 = (max(0, math.floor(side + 1e-3)) for side in (box.x0, box.y0))
            x1, y1 = min(size[1], math.ceil(box.x1 - 1e-3)), min(size[0], math.ceil(box.y1 - 1e-3))
            index = classes.index(box.name)
            is_large = min(x1 - x0, y1 - y0) >= self.settings.min_size
            if index is not None and is_large and not box.crowd:
                yield classes.names[index], (x0, y0, x1, y1)

    def index(self, notes: Mapping[str, Mapping[str, Any]]) -> dict[str, bytes]:
        rows = [["file", "source", "split", "class", "x0", "y0", "x1", "y1"]]
        for source, note in notes.items():
            rows += [[key, source, note["split"], *crop] for key, crop in note["crops"].items()]
        return {"index.csv": csv_text(rows).encode(errors="surrogateescape")}
