"""The fused CPU kernel: one sweep down the image renews the tensor and takes several stages.

Each phase trails the one before it by a row or more, so what it reads is still in cache, and
intermediate results live in rings of a few rows. A row holds its planes one after the other,
`pitch` floats apart, with room on both sides for mirrored samples.

Tuples have their length in their type, so Numba unrolls the loops over taps and channels.
"""

from typing import Any, NamedTuple

from numba import njit
from numba.cpython.unsafe.tuple import tuple_setitem

from eedcli.methods.eed import arithmetic
from eedcli.methods.eed.schedule import Sweeps
from eedcli.methods.eed.simd import (
    LANES,
    left_neighbours,
    load,
    prefetch,
    repeated,
    row_of,
    shifted,
    splat,
    sqrt,
    store,
)

Row = Any
"""A pointer to the first pixel of a row's first plane."""
Rows = Any
"""A float32 array of rows x planes x pixels."""
Taps = tuple[float, ...]
"""A Gaussian from its centre outwards."""
Vector = Any


class Constants(NamedTuple):
    taps: Taps
    tensor_taps: Taps
    channels: tuple[int, ...]
    scale: float
    mix: float


class Rings(NamedTuple):
    line: Rows
    smooth: Rows
    structure: Rows
    weights: Rows


OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
inlined = njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)

add_structure = inlined(arithmetic.add_structure)
corner_weights = inlined(arithmetic.corner_weights)
row_flow = inlined(arithmetic.row_flow)
next_stage = inlined(arithmetic.next_stage)
look_ahead = inlined(arithmetic.look_ahead)

# A row of weights belongs to a row of corners. It holds their two diagonals, the links within the
# pixel row below them, and the links across them between pixels left of each corner.
FALLING, RISING, SIDEWAYS, UPRIGHT = range(4)
NO_RING = 1 << 40


@inlined
def geometry(rings: Rings) -> tuple[int, int]:
    """The width and the pitch that all rows share."""
    return rings.line.shape[2], rings.line.strides[1] // 4


@inlined
def mirror(i: int, size: int) -> int:
    while i < 0 or i >= size:
        i = -1 - i if i < 0 else 2 * size - 1 - i
    return i


@inlined
def mirror_ends(row: Row, start: int, size: int, reach: int) -> None:
    """Working outwards, later samples may mirror earlier ones, as rows narrower than that need."""
    for i in range(reach):
        row[start - 1 - i] = row[start + i]
        row[start + size + i] = row[start + size - 1 - i]


@inlined
def window(rows: Rows, y: int, size: int, period: int, taps: Taps) -> Any:
    """The rows that a blur at `y` reads: from there upwards, and from there downwards."""
    up = down = repeated(row_of(rows, y % period), taps)
    for i in range(1, len(taps)):
        up = tuple_setitem(up, i, row_of(rows, mirror(y - i, size) % period))
        down = tuple_setitem(down, i, row_of(rows, mirror(y + i, size) % period))
    return up, down


@inlined
def blur_down(rows: Any, x: int, taps: Taps) -> Vector:
    up, down = rows
    total = taps[0] * load(up[0], x)
    for i in range(1, len(taps)):
        total = total + taps[i] * (load(up[i], x) + load(down[i], x))
    return total


@inlined
def blur_along(row: Row, x: int, taps: Taps) -> Vector:
    total = taps[0] * load(row, x)
    for i in range(1, len(taps)):
        total = total + taps[i] * (shifted(row, x, -i) + shifted(row, x, i))
    return total


@inlined
def smooth_row(u: Rows, previous: Rows, lead: float, y: int, rings: Rings, k: Constants) -> None:
    height, (width, pitch) = len(u), geometry(rings)
    now = window(u, y, height, NO_RING, k.taps)
    before = window(previous, y, height, NO_RING, k.taps)
    line, out = row_of(rings.line, 0), row_of(rings.smooth, y & 1)
    for start in range(0, len(k.channels) * pitch, pitch):
        for x in range(start, start + width, LANES):
            value = blur_down(now, x, k.taps)
            if lead != 0:
                value = look_ahead(value, blur_down(before, x, k.taps), lead)
            store(line, x, value)
        mirror_ends(line, start, width, len(k.taps) - 1)
    for start in range(0, len(k.channels) * pitch, pitch):
        for x in range(start, start + width, LANES):
            store(out, x, blur_along(line, x, k.taps))
        mirror_ends(out, start, width, 1)
        mirror_ends(row_of(u, y), start, width, 1)  # for the first stage


@inlined
def structure_row(y: int, height: int, rings: Rings, k: Constants) -> None:
    width, pitch = geometry(rings)
    above = row_of(rings.smooth, max(y - 1, 0) & 1)
    below = row_of(rings.smooth, min(y, height - 1) & 1)
    out = row_of(rings.structure, y % (2 * len(k.tensor_taps) - 1))
    for x in range(0, width + 1, LANES):
        a = b = c = splat(-0.0)  # Adding minus zero compiles to nothing.
        for channel in range(len(k.channels)):
            i = x + channel * pitch
            p, q, r, s = (
                shifted(above, i, -1),
                load(above, i),
                shifted(below, i, -1),
                load(below, i),
            )
            a, b, c = add_structure(a, b, c, p, q, r, s, k.mix)
        store(out, x, a)
        store(out, x + pitch, b)
        store(out, x + 2 * pitch, c)


@inlined
def weights_row(y: int, height: int, upcoming: Row, rings: Rings, k: Constants) -> None:
    width, pitch = geometry(rings)
    taps, line, period = k.tensor_taps, row_of(rings.line, 0), len(rings.weights)
    structure = window(rings.structure, y, height + 1, 2 * len(taps) - 1, taps)
    for start in range(0, 3 * pitch, pitch):
        for x in range(start, start + width + 1, LANES):
            store(line, x, blur_down(structure, x, taps))
        mirror_ends(line, start, width + 1, len(taps) - 1)
    above, out = row_of(rings.weights, (y + period - 1) % period), row_of(rings.weights, y % period)
    last = splat(0.0)
    for x in range(0, width + 1, LANES):
        for channel in range(len(k.channels)):
            prefetch(upcoming, x + channel * pitch)
        a = blur_along(line, x, taps)
        b = blur_along(line, x + pitch, taps)
        c = blur_along(line, x + 2 * pitch, taps)
        falling, rising, sideways, upright = corner_weights(a, b, c, k.scale, k.mix, sqrt)
        store(out, x + FALLING * pitch, falling)
        store(out, x + RISING * pitch, rising)
        store(out, x + SIDEWAYS * pitch, sideways)
        store(above, x + SIDEWAYS * pitch, sideways + load(above, x + SIDEWAYS * pitch))
        store(out, x + UPRIGHT * pitch, upright + left_neighbours(last, upright))
        last = upright


@inlined
def triple(row: Row, x: int) -> tuple[Vector, Vector, Vector]:
    return shifted(row, x, -1), load(row, x), shifted(row, x, 1)


@inlined
def stage_row(
    source: Rows, target: Rows, y: int, sweep: Any, upcoming: Row, rings: Rings, k: Constants
) -> None:
    """Overwrite a row of the stage before `source` with the stage after it."""
    height, (width, pitch), period = len(source), geometry(rings), len(rings.weights)
    north, south = row_of(source, max(y - 1, 0)), row_of(source, min(y + 1, height - 1))
    row, out = row_of(source, y), row_of(target, y)
    top, bottom = row_of(rings.weights, y % period), row_of(rings.weights, (y + 1) % period)
    gain, momentum = sweep.gain, sweep.momentum
    for x in range(0, width, LANES):
        prefetch(upcoming, x)
        nw, ne = load(top, x + FALLING * pitch), shifted(top, x + RISING * pitch, 1)
        sw, se = load(bottom, x + RISING * pitch), shifted(bottom, x + FALLING * pitch, 1)
        w, e = load(top, x + SIDEWAYS * pitch), shifted(top, x + SIDEWAYS * pitch, 1)
        n, s = shifted(top, x + UPRIGHT * pitch, 1), shifted(bottom, x + UPRIGHT * pitch, 1)
        for channel in range(len(k.channels)):
            i = x + channel * pitch
            left, u, right = triple(row, i)
            flows = row_flow(u, *triple(north, i), nw, n, ne)
            flows = flows + row_flow(u, *triple(south, i), sw, s, se)
            store(out, i, next_stage(u, load(out, i), left, right, w, e, flows, gain, momentum))
    for start in range(0, len(k.channels) * pitch, pitch):
        mirror_ends(out, start, width, 1)


def take_sweeps(u: Rows, previous: Rows, sweeps: Sweeps, rings: Rings, k: Constants) -> None:
    """Every stage swaps the roles of `u` and `previous`."""
    height = len(u)
    reach, tensor_reach = len(k.taps) - 1, len(k.tensor_taps) - 1
    for sweep in sweeps:
        for front in range(height + reach + sweep.stages):
            unseen = front + reach + 1
            if front < height:
                smooth_row(u, previous, sweep.lead, front, rings, k)
            if front <= height:
                structure_row(front, height, rings, k)
            if 0 <= front - tensor_reach <= height:
                weights_row(front - tensor_reach, height, row_of(u, unseen), rings, k)
            for stage in range(sweep.stages):
                y = front - reach - 1 - stage
                if 0 <= y < height:
                    source, target = (previous, u) if stage & 1 else (u, previous)
                    upcoming = row_of(previous[unseen:, stage % len(k.channels)], 0)
                    stage_row(source, target, y, sweep, upcoming, rings, k)
        if sweep.stages & 1:
            u, previous = previous, u
