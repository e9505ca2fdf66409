"""Files that loaders follow to the photographs. Where one leads to an original, or holds one,
training on the duplicate would silently read that. Only those bytes are changed."""

import base64
import binascii
import codecs
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from xml.sax import saxutils

import yaml

from eedcli.data.discovery.dataset import Dataset
from eedcli.data.discovery.names import SPLITS, is_prose
from eedcli.data.images.looks import Content, look_at
from eedcli.data.places import SEPARATORS, Places
from eedcli.data.text import reading, yaml_events
from eedcli.data.tree import File, Held, split_key
from eedcli.errors import BadFile

_YAML = (".yaml", ".yml")
_LISTS = (".txt", ".lst", ".list", ".flist", ".data", ".csv", ".tsv", ".part", "")
_JSON = (".json", ".jsonl", ".ndjson", ".odgt", ".manifest")
_MAX_PATH = 4096
_PATH_START = re.compile(f"(?<![^{SEPARATORS}])[^{SEPARATORS}/]*+/")
_REST_OF_LINE = re.compile(f"[^\r\n]{{0,{_MAX_PATH}}}")
_JSON_PATH = re.compile(f'"(?:file:)?[^"/:\n]*+/[^"\n]{{0,{_MAX_PATH}}}+"')
_XML_PATH = re.compile(
    r"""(?:>\s*+|=\s*+["']|CDATA\[)([^<>"'/:\n]*+/[^<>"\n]*?)(?=\s*<|["'][\s/>]|\]\]>)"""
)
_XML_QUOTES = {'"': "&quot;", "'": "&apos;"}
_LABELME_DATA = re.compile(r'"imageData"\s*:\s*("[^"]++")')
_LABELME_PATH = re.compile(r'"imagePath"\s*:\s*("[^"]*+")')
_BASE64_IMAGE = re.compile(r"(?:\\?/9j\\?/|iVBORw0KGgo)[A-Za-z0-9+/\\]{200,}+")
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

Edit = tuple[int, int, str]
"""The start and end of a stretch of text, and what to put there."""


def is_index(key: str) -> bool:
    _, stem, suffix = split_key(key)
    return suffix in (*_YAML, *_LISTS, *_JSON, ".xml") and not is_prose(stem)


class Repointer:
    def __init__(self, dataset: Dataset, destination: str, ancestors: Sequence[str] = ()) -> None:
        self.dataset, self.destination = dataset, destination
        self._places = Places(dataset, ancestors, destination)

    def repoint(self, file: File, data: bytes) -> tuple[bytes, bool]:
        """With only what leads to originals changed, and whether DST's own path went into it."""
        folder, _, suffix = split_key(file.key)
        if not suffix and b"\0" in data[:4096]:
            return data, False
        if suffix not in _YAML and b"/" not in data and b"imageData" not in data:
            return data, False
        codec = _UTF_16.get(data[:2], "utf-8")
        errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
        try:
            text = data.decode(codec, errors)
        except UnicodeError:
            return data, False
        readers = dict.fromkeys(_YAML, self._in_yaml) | dict.fromkeys(_JSON, self._in_json)
        edits = list({**readers, ".xml": self._in_xml}.get(suffix, self._in_list)(text, folder))
        pieces, done = [], 0
        for start, end, new in sorted([*edits, *self._embedded(text, file, edits)]):
            pieces += [text[done:start], new]
            done = end
        text = "".join([*pieces, text[done:]]) if pieces else text
        _refuse_pictures(text)
        is_absolute = any(new.lstrip('"').startswith(("/", "file:")) for _, _, new in edits)
        return text.encode(codec, errors) if pieces else data, is_absolute

    def _absolute(self, key: str) -> str:
        return f"{self.destination}/{key}" if key else self.destination

    def _key(self, path: str, folder: str) -> str | None:
        found = self._places.lead(path, folder, whole=True)
        return (found[1] + path[found[0] :]).lstrip("/") if found else None

    def _in_yaml(self, text: str, folder: str) -> Iterator[Edit]:
        try:
            # Bytes that are not UTF-8 are stood in for one by one, so positions stay right.
            events = yaml_events(re.sub("[\udc80-\udcff]", "?", text))
        except (yaml.YAMLError, ValueError):
            yield from self._in_list(text, folder)
            return
        scalars: list[Any] = [event for event in events if isinstance(event, yaml.ScalarEvent)]
        pairs = list(zip(["", *(s.value for s in scalars)], scalars, strict=False))
        # Without `path`, Ultralytics starts from the file's own folder, wherever DST is moved.
        root = next((scalar.value for before, scalar in pairs if before == "path"), "")
        is_ultralytics = any(scalar.value in ("names", "nc") for scalar in scalars)
        reached = self._key(root, folder) if root else folder
        from_here = is_ultralytics and reached is not None and reached.rstrip("/") == folder
        for before, scalar in pairs:
            is_path = "/" in scalar.value or (before == "path" and scalar.value)
            if is_path and (key := self._key(scalar.value, folder)) is not None:
                new = self._absolute(key)
                if from_here and before in ("path", *SPLITS):
                    new = "" if before == "path" else posixpath.relpath(key or ".", folder or ".")
                if scalar.style or not re.fullmatch(r"[\w./+-]+", new):
                    new = json.dumps(new, ensure_ascii=False)
                end = scalar.end_mark.index
                properties = re.match(r"([&!]\S*\s+)*", text[scalar.start_mark.index : end])
                yield scalar.start_mark.index + len(properties[0] if properties else ""), end, new

    def _in_list(self, text: str, folder: str) -> Iterator[Edit]:
        done = 0
        for match in _PATH_START.finditer(text):
            if (start := match.start()) < done:
                continue
            rest = _REST_OF_LINE.match(text, start)[0]  # type: ignore[index]
            if found := self._places.lead(rest, folder, whole=False):
                length, new = found[0], self._absolute(found[1])
                added = set(SEPARATORS) & set(new) - set(rest[:length])
                if added & set(text[max(0, start - 1) : start] + rest[length:].rstrip() + "\n"):
                    raise BadFile(
                        f"its paths must lead to DST, whose name holds this list's separator "
                        f"{min(added)!r}; choose another DST"
                    )
                done = start + length
                yield start, done, new

    def _in_json(self, text: str, folder: str) -> Iterator[Edit]:
        for match in _JSON_PATH.finditer(text):
            with suppress(ValueError):
                if new := self._new_path(json.loads(match[0]), folder):
                    yield *match.span(), json.dumps(new)

    def _in_xml(self, text: str, folder: str) -> Iterator[Edit]:
        quotes = {entity: mark for mark, entity in _XML_QUOTES.items()}
        for match in _XML_PATH.finditer(text):
            if new := self._new_path(saxutils.unescape(match[1], quotes), folder):
                if text.endswith("CDATA[", 0, match.start(1)):
                    yield *match.span(1), new
                    continue
                escaped = saxutils.escape(new, _XML_QUOTES).encode("ascii", "xmlcharrefreplace")
                yield *match.span(1), escaped.decode()

    def _new_path(self, path: str, folder: str) -> str | None:
        """Among labels, only what names a file or folder is a path: a class may be called a/b."""
        scheme = "file://" * path.startswith("file:///")
        key = self._key(path.removeprefix(scheme), folder)
        return scheme + self._absolute(key) if key is not None and self._places.has(key) else None

    def _embedded(self, text: str, file: File, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Without its `imageData`, labelme opens the file that `imagePath` names."""
        if not ((data := _LABELME_DATA.search(text)) and (path := _LABELME_PATH.search(text))):
            return
        folder = file.folder
        with reading(file, "a labelme annotation"):
            named = json.loads(path[1]).replace("\\", "/")
        key = posixpath.normpath(posixpath.join(folder, named))
        found = self.dataset.find(named, file.key) if key != file.key else []
        photos = [photo for photo in found if photo.key == key]
        if not photos and all(edit[0] != path.start(1) for edit in edits):
            photos = self.dataset.pairing.photos_of(file, loosely=False)
            if len(photos) != 1:
                return
            yield *path.span(1), json.dumps(posixpath.relpath(photos[0].key, folder or "."))
        yield *data.span(1), "null"


def _refuse_pictures(text: str) -> None:
    """Masks are embedded too, and stay."""
    for match in _BASE64_IMAGE.finditer(text) if "9j" in text or "iVBORw0" in text else ():
        with suppress(binascii.Error):
            data = base64.b64decode(re.sub(r"\\n|\\", "", match[0]) + "==")
            if (look := look_at(Held.of("", "", data))) and look.content is Content.PICTURE:
                raise BadFile(
                    "it embeds a photograph, which would stay an original. Save that as an "
                    "image file beside it, or move it out of SRC"
                )
