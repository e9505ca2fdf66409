from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field

from eedcli.data.discovery.dataset import USERS_WORD, Dataset
from eedcli.data.discovery.selection import matcher
from eedcli.data.labels.maps import moved_map, moved_picture
from eedcli.data.labels.positions import is_free_of_positions
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File, collect
from eedcli.errors import BadFile, UsageError, cause_of, some
from eedcli.methods.voronoi import draw_origins, gather
from eedcli.pipeline.operation import Context, Division, Loaded, Operation, Output, Sample
from eedcli.pipeline.options import Options
from eedcli.settings import Count, Flag, Settings


class Shuffling(Settings):
    command = "shuffle"
    default_preset = "shuffle"

    cells: Annotated[Count, Field(ge=1, le=65_536), Flag("[default: 128]", "N")]


class Shuffle(Operation):
    """Masks and depth maps move along. Boxes and polygons cannot, and are left out."""

    settings_type = Shuffling
    uses_device = False
    cue = "texture"

    def divide(self, dataset: Dataset, options: Options) -> Division:
        targets, owned, left_out = Targets(dataset), _maps_of(dataset), {}
        moving = {file.key for files in owned.values() for file in files}
        kept = {file.key for g in dataset.groups if g.reason in USERS_WORD for file in g.files}
        if dataset.selection.keep:
            is_kept = matcher("--keep", dataset.selection.keep, dataset.photos + dataset.others)
            kept |= {file.key for file in dataset.others if is_kept(file.key)}
        tables, has_classes = [], False
        with suppress(UsageError):
            tables = [file.key for file in targets.categories.tables]
            has_classes = len(targets.categories.names) > 1
        images = {file.key for file in dataset.label_images}
        # A label that stayed as it is would no longer describe its photograph.
        for file in (f for f in dataset.others if f.key not in moving and f.key not in kept):
            if file.key in images:
                left_out[file.key] = "a label that cannot move with a photograph"
            elif not is_free_of_positions(file, tables):
                left_out[file.key] = "may be tied to positions"
        if not (moving or has_classes) and _has_boxes(targets):
            raise UsageError(
                f"{dataset.tree.root} has only boxes or polygons, which cannot follow shuffled "
                "cells. To shuffle the photographs alone, give their folder as SRC."
            )
        samples = [Sample(photo, tuple(owned.get(photo.key, ()))) for photo in dataset.photos]
        carried = [f for f in dataset.others if f.key not in left_out and f.key not in moving]
        moved = {sample.photo.key: [file.key for file in sample.companions] for sample in samples}
        return Division(samples, carried, left_out, moved)

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        for item in batch:
            picture = item.picture
            height, width = picture.colour.shape[:2]
            origins = draw_origins(height, width, self.settings.cells, item.seed)
            move = partial(gather, origins=origins)
            yield Output(item, moved_picture(picture, move))
            for file in item.sample.companions:
                try:
                    moved = moved_map(file.read(), move, (height, width), picture.orientation)
                    yield Output(item, moved, key=file.key)
                except (BadFile, OSError) as error:
                    raise BadFile(f"{file.key}: {cause_of(error)}") from None


def _maps_of(dataset: Dataset) -> dict[str, list[File]]:
    """The label images of each photograph."""
    masks = Targets(dataset).masks.files if dataset.description.masks else {}
    owners = collect((file, key) for key, files in masks.items() for file in files)
    for file in dataset.label_images:
        if file not in owners and file.suffix not in (".exr", ".hdr"):
            owners[file] = [p.key for p in dataset.likeliest(dataset.pairing.photos_of(file))]
    owned = defaultdict(list)
    for file in sorted(owners, key=lambda file: file.key):
        if len(owners[file]) > 1:
            raise UsageError(f"{file.key} labels {some(owners[file])}, and can move with only one.")
        for key in owners[file]:
            owned[key].append(file)
    return owned


def _has_boxes(targets: Targets) -> bool:
    try:
        return bool(targets.boxes)
    except UsageError:
        return True
