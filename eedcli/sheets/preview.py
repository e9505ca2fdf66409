"""A contact sheet of a few photographs under several operations, and a whole run's cost."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eedcli import presets
from eedcli.data.images.decode import read_header
from eedcli.data.images.orientation import upright
from eedcli.data.images.picture import Picture
from eedcli.data.labels.targets import Targets
from eedcli.data.tree import File
from eedcli.devices import CPU
from eedcli.errors import BadFile, EedError, UsageError, cause_of
from eedcli.operations import OPERATIONS, operation_named
from eedcli.pipeline import stages
from eedcli.pipeline.opening import open_data
from eedcli.pipeline.operation import Context, Loaded, Operation, Sample, seed_for
from eedcli.pipeline.options import Options
from eedcli.pipeline.preflight import check_white_level
from eedcli.sheets.grid import contact_sheet, outlined

_SIZES_SAMPLED = 200
_DEFAULTS = {"steps": ["mild", "strong"], "strength": ["translate"], "styles": ["stylize"]}
"""The presets that a flag asks for, where none is named."""


@dataclass
class Column:
    title: str
    operation: Operation
    seconds: float = 0
    """On one core, or one GPU."""
    bytes: float = 0


def columns_for(names: Sequence[str], given: Mapping[str, Any]) -> Iterator[Column]:
    """One for each preset, and each value of its swept setting. `given` overrides any setting."""
    listed = [one for name in names for one in ([name] if Path(name).exists() else name.split(","))]
    given = {key: value for key, value in given.items() if value is not None}
    defaults = (name for key, own in _DEFAULTS.items() if key in given for name in own)
    for name in listed or list(defaults) or _DEFAULTS["steps"]:
        command = presets.command_of(name)
        kind = operation_named(command) if command in OPERATIONS else None
        if kind is None or kind.needs_dataset:
            raise UsageError(f"{name} cannot be previewed.")
        own = {key: given[key] for key in given.keys() & kind.settings_type.model_fields}
        if kind.swept is None:
            yield Column(Path(name).stem, kind.from_preset(name, **own))
            continue
        if kind.varies:
            values = getattr(presets.load(kind.settings_type, name, **own), kind.varies)
        else:
            values = own[kind.swept].split(",") if kind.swept in own else [None]
        for value in values:
            operation = kind.from_preset(name, **own | {kind.swept: value})
            shown = operation.variants()[""][kind.swept]
            yield Column(f"{Path(name).stem} {shown:.10g}", operation)


def _pixel_count(photos: Sequence[File]) -> float:
    sampled, pixels = photos[:: max(1, len(photos) // _SIZES_SAMPLED)], 0
    for file in sampled:
        with suppress(BadFile, OSError):
            pixels += math.prod(read_header(file)[0])
    return pixels / len(sampled) * len(photos)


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
    if any(column.operation.needs_dataset for column in columns):
        raise UsageError("Cue conflicts cannot be previewed. A stylize preset needs --styles.")
    opened = open_data(source, options.selection, options.white_level)
    dataset = opened.dataset.refuse_doubt()
    options = replace(options, white_level=opened.white_level)
    stages.leave_cores_to_workers()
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

    context = Context(device, options.workers, progress=advance)
    for number, photo in enumerate(chosen):
        try:
            started = time.perf_counter()
            item = stages.load(Sample(photo), options)[0]
            picture, reading = item.picture, time.perf_counter() - started
            tiles = [picture.rgb]
            for column in columns:
                # Compiling and loading happen once a run, and must not be scaled up.
                if number == 0:
                    corner = replace(picture, colour=picture.colour[:16, :16], alpha=None)
                    list(column.operation([replace(item, picture=corner)], Context(device)))
                tiles.append(_run(column, item, context, options).rgb)
                column.seconds += reading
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


def _run(column: Column, item: Loaded, context: Context, options: Options) -> Picture:
    clock = time.process_time if context.device == CPU else time.perf_counter
    started = clock()
    output, *_ = column.operation([item], context)
    assert isinstance(output.content, Picture)
    column.bytes += len(stages.encoded(output, options)[1])
    column.seconds += clock() - started
    return output.content
