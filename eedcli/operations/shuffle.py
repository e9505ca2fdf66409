import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from eedcli.data.dataset import Dataset
from eedcli.data.guess import Role
from eedcli.data.labels.maps import moved_map, moved_picture
from eedcli.data.labels.records import list_records
from eedcli.errors import BadFile, UsageError, cause_of
from eedcli.methods.voronoi import draw_origins, gather
from eedcli.run.operation import Context, Division, Loaded, Operation, Output, Sample
from eedcli.run.options import Options
from eedcli.settings import Shuffling

_OUTLINES = re.compile(
    r"\.xml$|_polygons\.json$|_gtBbox\w*\.json$|(^|/)(labels|label_2)/.*\.txt$|(^|/)bbox\.txt$"
    r"|(^|/)annotations/(?!captions)[^/]*\.json$|_annotations[\w.]*\.(json|csv)$|_labels\.csv$"
)
_OTHER_MAPS = (".npy", ".npz", ".mat", ".pfm", ".flo", ".exr", ".h5")


@dataclass(frozen=True)
class Shuffle(Operation):
    command = "shuffle"
    uses_device = False

    settings: Shuffling

    def variants(self) -> dict[str, dict[str, Any]]:
        return {"": self.settings.model_dump()}

    def divide(self, dataset: Dataset, options: Options) -> Division:
        labels = [group for group in dataset.groups if group.role is Role.LABELS]
        maps = {file.key for group in labels for file in group.files}
        # A label that stayed as it is would no longer describe its photograph.
        left_out = {f.key: "boxes or polygons" for f in dataset.others if _OUTLINES.search(f.key)}
        has_outlines = bool(left_out)
        samples = []
        for record in list_records(dataset):
            stuck = [file.key for file in record.files if file.key.endswith(_OTHER_MAPS)]
            left_out |= dict.fromkeys(stuck, "a map that is no image file")
            movable = (file for file in record.files if file.key in maps and file.key not in stuck)
            samples.append(Sample(record.photo, tuple(movable)))
        owners = Counter(file.key for sample in samples for file in sample.companions)
        if has_outlines and not owners:
            raise UsageError(
                f"{dataset.tree.root} has only boxes or polygons, which cannot follow shuffled "
                "cells. To shuffle the photographs alone, give their folder as SRC."
            )
        if shared := next((key for key, count in owners.items() if count > 1), None):
            raise UsageError(f"{shared} labels several photographs, and can move with only one.")
        for group in (group for group in labels if group.folder and group.reason != "--keep"):
            unowned = (file.key for file in group.files if file.key not in owners)
            left_out = dict.fromkeys(unowned, "a label without a photograph") | left_out
        carried = [f for f in dataset.others if f.key not in left_out and f.key not in owners]
        moved = {sample.photo.key: [file.key for file in sample.companions] for sample in samples}
        return Division(samples, carried, left_out, moved)

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        for item in batch:
            yield from self._shuffle(item)

    def _shuffle(self, item: Loaded) -> Iterator[Output]:
        picture = item.picture
        height, width = picture.colour.shape[:2]
        origins = draw_origins(height, width, self.settings.cells, item.seed)

        def move(pixels: NDArray[Any]) -> NDArray[Any]:
            if pixels.shape[:2] != (height, width):
                size = f"{pixels.shape[1]}x{pixels.shape[0]}"
                raise BadFile(f"it is {size}, but its photograph is {width}x{height}")
            return gather(pixels, origins)

        yield Output(item, moved_picture(picture, move))
        for file in item.sample.companions:
            try:
                yield Output(item, moved_map(file.read(), move), key=file.key)
            except (BadFile, OSError) as error:
                raise BadFile(f"{file.key}: {cause_of(error)}") from None
