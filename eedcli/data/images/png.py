"""PNG chunks. No encoder here writes all those that change how a loader sees the pixels."""

import struct
import zlib
from collections.abc import Iterable, Iterator

DESCRIPTIVE = {b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"pHYs", b"eXIf"}
TEXT = {b"tEXt", b"zTXt", b"iTXt"}  # XMP and older EXIF, both with an orientation, live here
BIT_DEPTH_OFFSET = 24
_SIGNATURE_END, _HEADER_END = 8, 33


def chunks(data: bytes, kinds: set[bytes]) -> Iterator[bytes]:
    start = _SIGNATURE_END
    while start + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND":
            return
        if kind in kinds:
            yield data[start : start + length + 12]
        start += length + 12


def kind_of(chunk: bytes) -> bytes:
    return chunk[4:8]


def body_of(chunk: bytes) -> bytes:
    return chunk[8:-4]


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def with_chunks(data: bytes, extra: Iterable[bytes]) -> bytes:
    return b"".join([data[:_HEADER_END], *extra, data[_HEADER_END:]])
