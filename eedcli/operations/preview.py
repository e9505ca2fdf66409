"""A contact sheet of a few photographs under several operations, and a whole run's cost."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eedcli.data.images.decode import decode, read_header
from eedcli.data.images.encode import encode
from eedcli.data.images.orientation import upright
from eedcli.data.images.picture import Picture
from eedcli.data.labels.targets import Targets
from eedcli.data.sheet import contact_sheet, outlined
from eedcli.data.tree import File
from eedcli.devices import CPU
from eedcli.errors import BadFile, EedError, UsageError, cause_of
from eedcli.run.opening import open_data
from eedcli.run.operation import Context, Loaded, Operation, Sample, seed_for
from eedcli.run.options import Options
from eedcli.run.preflight import check_white_level
from eedcli.run.worker import format_for

_SIZES_SAMPLED = 200


@dataclass
class Column:
    title: str
    operation: Operation
    seconds: float = 0
    """On one core, or one GPU."""
    bytes: float = 0


def _pixel_count(photos: Sequence[File]) -> float:
    sizes: list[float] = []
    for file in photos[:: max(1, len(photos) // _SIZES_SAMPLED)]:
        try:
            sizes.append(math.prod(read_header(file)[0]))
        except (BadFile, OSError):
            sizes.append(0)
    return float(np.mean(sizes)) * len(photos)


def preview(
    source: Path,
    columns: Sequence[Column],
    options: Options,
    device: str,
    progress: Callable[[float, int], None],
    *,
    count: int,
    width: int,
    contours: bool,
) -> tuple[bytes, int]:
    """The sheet as a PNG, and the number of photographs. Fills in each column's estimates."""
    dataset = open_data(source, options.selection).dataset.refuse_doubt()
    if options.white_level is None:
        check_white_level(dataset.photos)
    masks = Targets(dataset).masks if contours else None
    if contours and not masks:
        raise UsageError(f"--contours: {source} has no masks that eed can read.")
    pool = [photo for photo in dataset.photos if not masks or photo.key in masks.files]
    chosen = sorted(pool, key=lambda photo: seed_for(options.seed, photo.key))[:count]
    rows, pixels, done = [], 0, 0.0

    def advance(share: float) -> None:
        nonlocal done
        done += share / len(columns)
        progress(done, len(chosen))

    for number, photo in enumerate(chosen):
        try:
            started = time.perf_counter()
            picture = decode(photo.read(), options.white_level)
            reading = time.perf_counter() - started
            item = Loaded(Sample(photo), picture, seed_for(options.seed, photo.key))
            results = [
                picture,
                *(
                    _run(c, item, device, options.workers, reading, not number, advance)
                    for c in columns
                ),
            ]
            tiles = [result.rgb for result in results]
            if masks:
                values, turn = masks.read(photo).values, masks.turn(photo)
                tiles = [outlined(upright(tile, turn), values, width) for tile in tiles]
        except (BadFile, OSError) as error:
            raise EedError(f"{photo.path}: {cause_of(error)}") from None
        rows.append((photo.key, tiles))
        pixels += picture.colour[..., 0].size
        done = number + 1
    scale = _pixel_count(dataset.photos) / pixels
    for column in columns:
        column.seconds *= scale
        column.bytes = column.bytes * scale + sum(file.size for file in dataset.others)
    titles = ["original", *(column.title for column in columns)]
    return contact_sheet(titles, rows, width), len(dataset.photos)


def _run(
    column: Column,
    item: Loaded,
    device: str,
    threads: int,
    reading: float,
    is_first: bool,
    advance: Callable[[float], None],
) -> Picture:
    variants = frozenset(column.operation.variants())
    if is_first:  # Compiling and loading happen once a run, and must not be scaled up.
        corner = replace(item.picture, colour=item.picture.colour[:16, :16], alpha=None)
        warm_up = [replace(item, picture=corner)]
        list(column.operation(warm_up, Context(device, 1, variants, lambda share: None)))
    clock = time.process_time if device == CPU else time.perf_counter
    started = clock()
    output, *_ = column.operation([item], Context(device, threads, variants, advance))
    assert isinstance(output.content, Picture)
    column.bytes += len(encode(output.content, format_for(item.picture, item.sample.photo.key)))
    column.seconds += clock() - started + reading
    return output.content
