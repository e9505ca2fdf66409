"""One image, from a file or standard input, to a file or standard output."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from eedcli.data.images.decode import MAX_FILE_BYTES, decode
from eedcli.data.images.encode import FORMAT_OF_SUFFIX, encode
from eedcli.data.images.picture import Picture
from eedcli.data.tree import Held, split_key
from eedcli.errors import BadFile, EedError, UsageError, cause_of
from eedcli.files import write_whole
from eedcli.run.operation import Context, Loaded, Operation, Sample, seed_for
from eedcli.run.options import Options
from eedcli.run.preflight import check_white_level, png_key
from eedcli.run.worker import format_for

STREAM = "-"


def targets(
    operation: Operation, source: str, destination: str, options: Options
) -> dict[str, str]:
    """Where each variant goes."""
    variants = operation.variants()
    name = os.path.basename(source)
    name = png_key(name) if options.format == "png" else name
    into_folder = os.path.isdir(destination) or destination.endswith("/") or len(variants) > 1
    if operation.needs_dataset:
        raise UsageError(f"{source} is one image, and this needs a labelled dataset as SRC.")
    if options.only is not None or options.shard.count > 1:
        raise UsageError("--files-from and --shard need a folder as SRC.")
    if into_folder and STREAM in (source, destination):
        raise UsageError("With -, DST is one file or -, and so there can be one result only.")
    if into_folder and os.path.isfile(destination):
        raise UsageError(f"{destination} is a file. Several results need a folder as DST.")
    if not into_folder:
        suffix = split_key(destination)[2]
        known = suffix in FORMAT_OF_SUFFIX or suffix in ("", split_key(source)[2])
        if not known or (options.format == "png" and suffix not in ("", ".png")):
            formats = ".png" if options.format == "png" else " ".join(FORMAT_OF_SUFFIX)
            raise UsageError(f"Cannot write {destination}. Give it a suffix from: {formats}")
    paths = {
        v: os.path.join(destination, v, name) if into_folder else destination for v in variants
    }
    for path in paths.values():
        if STREAM not in (source, path) and os.path.exists(path) and os.path.samefile(source, path):
            raise UsageError(f"{path} is SRC itself, which eed never writes to.")
    if destination == STREAM and sys.stdout.isatty():
        raise UsageError("Standard output is a terminal. Redirect it to a file or a program.")
    return paths


def transform_one(
    operation: Operation,
    source: str,
    paths: dict[str, str],
    options: Options,
    device: str,
    progress: Callable[[float], None],
) -> None:
    try:
        file = _read(source)
        if options.white_level is None:
            check_white_level([file])
        picture = decode(file.data, options.white_level)
        loaded = Loaded(Sample(file), picture, seed_for(options.seed, file.key))
        for output in operation(
            [loaded], Context(device, options.workers, frozenset(paths), progress)
        ):
            assert isinstance(output.content, Picture)
            path = paths[output.variant]
            suffix = split_key(path)[2]
            format = "PNG" if options.format == "png" else format_for(picture, file.key)
            if suffix != split_key(source)[2]:
                format = FORMAT_OF_SUFFIX.get(suffix, format)
            _write(path, encode(output.content, format))
    except (BadFile, MemoryError) as error:
        name = "standard input" if source == STREAM else source
        raise EedError(f"{name}: {cause_of(error)}") from None


def _read(source: str) -> Held:
    try:
        with sys.stdin.buffer if source == STREAM else open(source, "rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadFile(cause_of(error)) from None
    if len(data) > MAX_FILE_BYTES:
        raise BadFile(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    folder, name = os.path.split(source)
    return Held.of(folder or ".", name, data)


def _write(destination: str, data: bytes) -> None:
    path = Path(destination)
    try:
        if destination == STREAM:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # /dev/null, or a pipe
            path.write_bytes(data)
        elif not path.exists() or not path.stat().st_size:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(Path(os.path.realpath(path)), data)
        elif path.read_bytes() != data:
            # `eed diffuse *.png` on two photographs must not cost the second.
            raise UsageError(
                f"{path} exists and holds something else. Remove it, or choose another."
            )
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EedError(f"Cannot write {destination}: {cause_of(error)}.") from None
