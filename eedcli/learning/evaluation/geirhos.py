"""The 16 classes of Geirhos et al., and the sets of stimuli that use them."""

from functools import cache
from pathlib import Path

import yaml

from eedcli.data.images.decode import read_header
from eedcli.errors import BadFile
from eedcli.learning.data import DataSplit

_STIMULUS_SIZE = (224, 224)


@cache
def imagenet_groups() -> dict[str, list[int]]:
    return dict(yaml.safe_load(Path(__file__).with_name("geirhos.yaml").read_bytes()))


def has_their_classes(data: DataSplit) -> bool:
    return set(data.labels.names) <= imagenet_groups().keys()


def are_stimuli(data: DataSplit) -> bool:
    """By classes and size, which survive renaming and duplicating. Either alone would also take
    in ordinary photographs: cats and dogs, or a set that was resized beforehand."""
    sizes = (read_header(photo)[0] for photo in data.photos)
    try:
        return has_their_classes(data) and all(size == _STIMULUS_SIZE for size in sizes)
    except (BadFile, OSError):  # It fails by name when it is read.
        return False
