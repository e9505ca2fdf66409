"""Label-preserving duplicates of image datasets, for studies of texture bias."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eedcli.api import diffuse

__version__ = "0.2.0.dev0"
__all__ = ["diffuse"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `eed --help` does not wait for numpy.
    if name in __all__:
        return getattr(importlib.import_module("eedcli.api"), name)
    raise AttributeError(f"module 'eedcli' has no attribute {name!r}")
