"""Triton kernels. A program takes one block of one image; planes are N x C x H x W, contiguous.

Loads are at clamped or mirrored positions and need no masks. Only stores are masked.
"""

# mypy: disable-error-code="no-untyped-def"
from collections.abc import Callable
from types import FunctionType
from typing import Any

import triton
import triton.language as tl

from eedcli.methods.eed import arithmetic

ROWS, COLUMNS = tl.constexpr(8), tl.constexpr(32)


def _shared(function: Callable[..., Any]) -> Any:
    """Triton wants to see its language, and the annotations' names, among a function's globals."""
    names = {"tl": tl, "__name__": __name__} | dict.fromkeys(("Value", "Root"), tl.tensor)
    return triton.jit(FunctionType(function.__code__, names, function.__name__))


add_structure = _shared(arithmetic.add_structure)
corner_weights = _shared(arithmetic.corner_weights)
row_flow = _shared(arithmetic.row_flow)
next_stage = _shared(arithmetic.next_stage)
look_ahead = _shared(arithmetic.look_ahead)

kernel = triton.jit(do_not_specialize=["height", "width"])


@triton.jit
def _root(x):
    return tl.sqrt(x)


@triton.jit
def _block(height, width):
    """This program's rows and columns, clamped to the plane, and which of them are real."""
    across = tl.cdiv(width, COLUMNS)
    y = tl.program_id(0) // across * ROWS + tl.arange(0, ROWS)[:, None]
    x = tl.program_id(0) % across * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    return tl.minimum(y, height - 1), tl.minimum(x, width - 1), (y < height) & (x < width)


@triton.jit
def _plane(planes, index, COUNT: tl.constexpr, area):
    return planes + (tl.program_id(1).to(tl.int64) * COUNT + index) * area


@triton.jit
def _mirror(i, size, BOUNCES: tl.constexpr):
    for _ in tl.static_range(BOUNCES):
        i = tl.maximum(i, -1 - i)
        i = tl.minimum(i, 2 * size - 1 - i)
    return i


@triton.jit
def _blur_along(row, x, width, taps, TAPS: tl.constexpr, BOUNCES: tl.constexpr):
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for i in tl.static_range(TAPS):
        total += tl.load(taps + i) * tl.load(row + _mirror(x + (i - TAPS // 2), width, BOUNCES))
    return total


@kernel
def blur_down(
    u,
    previous,
    out,
    taps,
    height,
    width,
    lead,
    PLANES: tl.constexpr,
    TAPS: tl.constexpr,
    BOUNCES: tl.constexpr,
    AHEAD: tl.constexpr,
):
    y, x, real = _block(height, width)
    area = height * width
    for plane in tl.static_range(PLANES):
        total = tl.zeros((ROWS, COLUMNS), tl.float32)
        for i in tl.static_range(TAPS):
            at = _mirror(y + (i - TAPS // 2), height, BOUNCES) * width + x
            value = tl.load(_plane(u, plane, PLANES, area) + at)
            if AHEAD:
                value = look_ahead(value, tl.load(_plane(previous, plane, PLANES, area) + at), lead)
            total += tl.load(taps + i) * value
        tl.store(_plane(out, plane, PLANES, area) + y * width + x, total, real)


@kernel
def structure(
    half_blurred,
    out,
    taps,
    height,
    width,
    mix,
    PLANES: tl.constexpr,
    TAPS: tl.constexpr,
    BOUNCES: tl.constexpr,
):
    """Finish the image's blur, and take the structure tensor at the corners."""
    y, x, real = _block(height + 1, width + 1)
    above, below = tl.maximum(y - 1, 0) * width, tl.minimum(y, height - 1) * width
    left, right = tl.maximum(x - 1, 0), tl.minimum(x, width - 1)
    a = tl.zeros((ROWS, COLUMNS), tl.float32)
    b, c = a, a
    for channel in tl.static_range(PLANES):
        plane = _plane(half_blurred, channel, PLANES, height * width)
        p = _blur_along(plane + above, left, width, taps, TAPS, BOUNCES)
        q = _blur_along(plane + above, right, width, taps, TAPS, BOUNCES)
        r = _blur_along(plane + below, left, width, taps, TAPS, BOUNCES)
        s = _blur_along(plane + below, right, width, taps, TAPS, BOUNCES)
        a, b, c = add_structure(a, b, c, p, q, r, s, mix)
    corners, at = (height + 1) * (width + 1), y * (width + 1) + x
    tl.store(_plane(out, 0, 3, corners) + at, a, real)
    tl.store(_plane(out, 1, 3, corners) + at, b, real)
    tl.store(_plane(out, 2, 3, corners) + at, c, real)


@kernel
def weights(
    half_blurred, out, taps, height, width, scale, mix, TAPS: tl.constexpr, BOUNCES: tl.constexpr
):
    """Finish the tensor's blur, and turn it into weights. The size is that of the corner grid."""
    y, x, real = _block(height, width)
    area, row = height * width, y * width
    a = _blur_along(_plane(half_blurred, 0, 3, area) + row, x, width, taps, TAPS, BOUNCES)
    b = _blur_along(_plane(half_blurred, 1, 3, area) + row, x, width, taps, TAPS, BOUNCES)
    c = _blur_along(_plane(half_blurred, 2, 3, area) + row, x, width, taps, TAPS, BOUNCES)
    falling, rising, sideways, upright = corner_weights(a, b, c, scale, mix, _root)
    tl.store(_plane(out, 0, 4, area) + row + x, falling, real)
    tl.store(_plane(out, 1, 4, area) + row + x, rising, real)
    tl.store(_plane(out, 2, 4, area) + row + x, sideways, real)
    tl.store(_plane(out, 3, 4, area) + row + x, upright, real)


@triton.jit
def _triple(row, left, x, right):
    return tl.load(row + left), tl.load(row + x), tl.load(row + right)


@kernel
def stage(source, target, links, height, width, gain, momentum, PLANES: tl.constexpr):
    """Overwrite the stage before `source` with the stage after it."""
    y, x, real = _block(height, width)
    corners, top = (height + 1) * (width + 1), y * (width + 1) + x
    bottom = top + (width + 1)
    falling, rising = _plane(links, 0, 4, corners), _plane(links, 1, 4, corners)
    sideways, upright = _plane(links, 2, 4, corners), _plane(links, 3, 4, corners)
    nw, ne = tl.load(falling + top), tl.load(rising + top + 1)
    sw, se = tl.load(rising + bottom), tl.load(falling + bottom + 1)
    w = tl.load(sideways + top) + tl.load(sideways + bottom)
    e = tl.load(sideways + top + 1) + tl.load(sideways + bottom + 1)
    n = tl.load(upright + top) + tl.load(upright + top + 1)
    s = tl.load(upright + bottom) + tl.load(upright + bottom + 1)
    above, below = tl.maximum(y - 1, 0) * width, tl.minimum(y + 1, height - 1) * width
    before, after = tl.maximum(x - 1, 0), tl.minimum(x + 1, width - 1)
    for channel in tl.static_range(PLANES):
        plane = _plane(source, channel, PLANES, height * width)
        out = _plane(target, channel, PLANES, height * width) + y * width + x
        left, u, right = _triple(plane + y * width, before, x, after)
        north_west, north, north_east = _triple(plane + above, before, x, after)
        south_west, south, south_east = _triple(plane + below, before, x, after)
        flows = row_flow(u, north_west, north, north_east, nw, n, ne)
        flows += row_flow(u, south_west, south, south_east, sw, s, se)
        tl.store(out, next_stage(u, tl.load(out), left, right, w, e, flows, gain, momentum), real)
