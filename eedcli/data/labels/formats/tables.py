"""A table with a row for each box, and its corners under xmin, ymin, xmax and ymax."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.listings import Listing, read_listing
from eedcli.data.discovery.names import split_within
from eedcli.data.labels.formats.annotation import Annotation, Box, Objects, recorded_size
from eedcli.data.text import is_number, number, reading
from eedcli.data.tree import File
from eedcli.errors import some

_SIDES = ("x_?min", "y_?min", "x_?max", "y_?max")
_ONLY_CLASS = "object"


def find(dataset: Dataset, files: Sequence[File], certain: bool) -> Iterator[Annotation]:
    for file in (file for file in files if file.suffix in (".csv", ".tsv")):
        with reading(file, "a table of boxes"), file.open() as stream:
            if b"xmin" in stream.read(4096).lower().replace(b"_", b"").replace(b"\0", b""):
                columns = dataset.description.columns
                listing = read_listing(file, dataset.find, columns.get("file"))
                # With a confidence, they are a detector's answers.
                if all(map(listing.index, _SIDES)) and (certain or not _is_scored(listing)):
                    yield from list(_annotations(dataset, listing))


def _is_scored(listing: Listing) -> bool:
    columns = listing.index("conf(idence)?|scores?")
    return any(number(row[i] or 1) % 1 for i in columns for row in listing.rows[:100])


def _class_column(dataset: Dataset, listing: Listing) -> int | None:
    if heading := dataset.description.columns.get("class"):
        if (said := listing.named(heading)) is None:
            raise ValueError(f"it has no column {heading}")
        return said
    first = enumerate(listing.rows[0] if listing.rows else ())
    texts = [i for i, cell in first if cell and i != listing.column and not is_number(cell)]
    found = listing.index(r"(class|label|category|name)([ _]?name)?") or texts
    found = found or listing.index(r"(class|label|category)[ _]?id")
    if len(found) > 1:
        headings = [listing.header[index] for index in found]
        doubt = f"{listing.file.key} may have its classes under {some(headings)}"
        raise dataset.undecided(doubt, columns={"class": headings[0]})
    return found[0] if found else None


def _annotations(dataset: Dataset, listing: Listing) -> Iterator[Annotation]:
    sides = [listing.index(side)[0] for side in _SIDES]
    named = _class_column(dataset, listing)
    sized = listing.index("height") + listing.index("width")
    split = split_within(listing.file.stem)[0]
    boxes: dict[tuple[File, ...], list[Box]] = defaultdict(list)
    sizes = {}
    for photos, row in listing.entries(dataset.find, split):
        found = boxes[tuple(photos)]
        sizes[tuple(photos)] = recorded_size(*(row[i] for i in sized)) if len(sized) == 2 else None
        if any(row[side] for side in sides):  # An empty row marks a photograph with no object.
            x0, y0, x1, y1 = (number(row[side]) for side in sides)
            found.append(Box(_ONLY_CLASS if named is None else row[named], x0, y0, x1, y1))
    in_shares = all(max(box[1:5]) <= 1 for found in boxes.values() for box in found)
    for key, found in boxes.items():
        yield Annotation(key, (listing.file,), partial(Objects, found, sizes[key], in_shares))
