"""One image, from a file or standard input, to a file or standard output."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from eedcli import devices
from eedcli.data.images.decode import MAX_FILE_BYTES
from eedcli.data.images.encode import FORMAT_OF_SUFFIX
from eedcli.data.tree import Held, split_key
from eedcli.errors import BadFile, EedError, UsageError, cause_of
from eedcli.files import write_whole
from eedcli.pipeline import stages
from eedcli.pipeline.operation import Context, Operation, Sample
from eedcli.pipeline.options import Options
from eedcli.pipeline.preflight import check_white_level, png_key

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
    progress: Callable[[float], None],
) -> None:
    device = devices.choose(options.device)[0] if operation.uses_device else devices.CPU
    stages.leave_cores_to_workers()
    try:
        file = _read(source)
        if options.white_level is None:
            check_white_level([file])
        context = Context(device, options.workers, progress=progress)
        for output in operation([stages.load(Sample(file), options)[0]], context):
            suffix = split_key(path := paths[output.variant])[2]
            format = None if suffix == split_key(source)[2] else FORMAT_OF_SUFFIX.get(suffix)
            _write(path, stages.encoded(output, options, format)[1])
    except (BadFile, MemoryError) as error:
        name = "standard input" if source == STREAM else source
        raise EedError(f"{name}: {cause_of(error)}") from None


def _read(source: str) -> Held:
    try:
        with sys.stdin.buffer if source == STREAM else open(source, "rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadFile(cause_of(error)) from None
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
