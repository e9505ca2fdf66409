"""From a file to a picture and back, as a dataset, a single image and a preview all go."""

import sys

from eedcli.data.images.decode import MAX_FILE_BYTES, decode
from eedcli.data.images.encode import ENCODERS, FORMAT_OF_SUFFIX, encode
from eedcli.data.tree import split_key
from eedcli.errors import BadFile
from eedcli.pipeline.operation import Loaded, Output, Sample, seed_for
from eedcli.pipeline.options import Options
from eedcli.pipeline.preflight import png_key


def load(sample: Sample, options: Options) -> tuple[Loaded, bytes]:
    """With the file's bytes."""
    if sample.photo.size > MAX_FILE_BYTES:
        raise BadFile(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    data, seed = sample.photo.read(), seed_for(options.seed, sample.photo.key)
    return Loaded(sample, decode(data, options.white_level), seed), data


def encoded(output: Output, options: Options, format: str | None = None) -> tuple[str, bytes]:
    """Where an output goes, and its bytes."""
    key, content = output.key or output.source.sample.photo.key, output.content
    if isinstance(content, bytes):
        return key, content
    if options.format == "png":
        return png_key(key), encode(content, "PNG")
    # The source's own format, or the name's where that cannot be written: a GIF called x.jpg.
    by_name = FORMAT_OF_SUFFIX.get(split_key(key)[2], content.format)
    return key, encode(
        content, format or (content.format if content.format in ENCODERS else by_name)
    )


def leave_cores_to_workers() -> None:
    """Workers and tiles are the parallelism, so that sums do not depend on the number of cores."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
