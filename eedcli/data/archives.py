"""Files that pack many images. Carried over unchanged, they would hand a loader the originals."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from eedcli.data.images.encode import IMAGE_SUFFIXES
from eedcli.data.images.looks import Content, look_at
from eedcli.data.tree import File, Held, split_key

_READABLE = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_OPAQUE = (".7z", ".rar", ".tar.zst")
_RECORDS = (".record", ".tfrecord", ".tfrecords", ".rec", ".mdb", ".parquet", ".arrow", ".beton")
SUFFIXES = {f".{suffix.rpartition('.')[2]}" for suffix in _READABLE + _OPAQUE + _RECORDS}

_MEMBERS_SEEN, _IMAGES_SEEN, _BYTES_SEEN = 100_000, 16, 64_000_000
_PACKED_IMAGE = re.compile(rb"\xff\xd8\xff[\xe0\xe1\xdb]\x00|\x89PNG\r\n")
PHOTOGRAPHS = "an archive of photographs"


def reason_to_leave_out(file: File, is_unpacked: Callable[[str, int], bool]) -> str | None:
    """`is_unpacked` says whether the tree has an image of this name and size."""
    name, at_top = file.key.lower(), "/" not in file.key
    if name.endswith(_RECORDS):
        with file.open() as stream:
            return "loader's cache" if _PACKED_IMAGE.search(stream.read(4_000_000)) else None
    if not name.endswith(_READABLE):
        return "archive" if name.endswith(_OPAQUE) else None
    images, nested = [], False
    try:
        for member, size, content in islice(_members(file), _MEMBERS_SEEN):
            nested |= member.lower().endswith(_READABLE + _OPAQUE)
            base = member.rpartition("/")[2]
            if split_key(base)[2] in IMAGE_SUFFIXES and not base.startswith("._"):
                unpacked = is_unpacked(base, -1 if at_top else size)
                held = None if unpacked else Held.of("", base, content.read(_BYTES_SEEN))
                images.append(held and look_at(held))
                if held and images[-1] is None:
                    return PHOTOGRAPHS  # of a kind that cannot be looked at
            if len(images) >= _IMAGES_SEEN or nested:
                break
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        nested = bool(images) or file.size > 1000  # What cannot be seen is not passed on.
    packed = [look for look in images if look]
    if len(packed) * 2 > len(images) and any(look.content is Content.PICTURE for look in packed):
        return PHOTOGRAPHS
    return "archive" if at_top or nested or images else None


def _members(file: File) -> Iterator[tuple[str, int, Any]]:
    with file.open() as stream:
        if file.key.lower().endswith(".zip"):
            with zipfile.ZipFile(stream) as zipped:
                infos = [info for info in zipped.infolist() if not info.is_dir()]
                # Spread out, since the masks may come first.
                for step in (max(1, len(infos) // _IMAGES_SEEN), 1):
                    for info in infos[::step]:
                        yield info.filename, info.file_size, zipped.open(info)
            return
        with tarfile.open(fileobj=stream) as tar:
            for member in filter(tarfile.TarInfo.isfile, tar):
                yield member.name, member.size, tar.extractfile(member)
