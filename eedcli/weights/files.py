"""Weights files: safetensors, with a versioned description of the model in their metadata."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from eedcli.errors import UsageError, cause_of
from eedcli.files import VERSION, check_version, write_whole

NAME = "weights.safetensors"
SHIPPED = Path(__file__).parent

Arrays = dict[str, NDArray[Any]]


def write_weights(path: Path, arrays: Arrays, description: Mapping[str, Any]) -> None:
    text = json.dumps({"version": VERSION, **description})
    write_whole(path, save(arrays, metadata={"eed": text}))


def locate_weights(path: Path | None, kind: str) -> Path:
    """A file, a run's folder, or with None the weights that come with eed."""
    if path is None:
        return SHIPPED / f"{kind}.safetensors"
    if path.is_dir() and not (path / NAME).exists():
        raise UsageError(f"{path} has no {NAME}. If its training was stopped, run that again.")
    return path / NAME if path.is_dir() else path


@contextmanager
def using_weights(path: Path) -> Iterator[None]:
    """Whatever they turn out to lack while they are being put to use means they are damaged."""
    try:
        yield
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read the weights {path}: {cause_of(error)}.") from None
    except (SafetensorError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
        raise UsageError(
            f"The weights {path} are damaged, or of another kind. Restore them, or train anew."
        ) from None


def read_description(path: Path, *kinds: str) -> dict[str, Any]:
    with using_weights(path), safe_open(path, "numpy") as file:
        description = dict(json.loads((file.metadata() or {}).get("eed", "{}")))
    if description.get("kind") not in kinds:
        raise UsageError(f"{path} was not made by `eed train {'|'.join(kinds)}`.")
    check_version(description, path)
    return description


def read_weights(path: Path, *kinds: str) -> tuple[Arrays, dict[str, Any]]:
    description = read_description(path, *kinds)
    with using_weights(path), safe_open(path, "numpy") as file:
        return {key: file.get_tensor(key) for key in list(file.keys())}, description
