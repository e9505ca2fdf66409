"""Weights that other projects published."""

import logging
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from eedcli.errors import EedError, UsageError, cause_of
from eedcli.weights import VGG16


def find_published(name: str) -> Path:
    """A local file, or a model on the Hugging Face hub."""
    if Path(name).is_file():
        return Path(name)
    if name.endswith((".safetensors", ".pth", ".pt", ".bin")) or name.count("/") != 1:
        raise UsageError(f"{name} is neither a file nor a hub name such as {VGG16}.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # The cache first: on a node with no network, asking the hub would hang before it fails.
    if isinstance(cached := try_to_load_from_cache(name, "model.safetensors"), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # The hub's client has no common base for network errors.
        raise EedError(
            f"Cannot download {name} from huggingface.co ({type(error).__name__}). Run this once "
            "where there is a network. An --encoder can also be given as a file."
        ) from None


def load_into(module: nn.Module, path: Path, prefix: str = "") -> None:
    """Fill every parameter of `module` from the file, which may hold more."""
    own = module.state_dict()
    wanted = {prefix + k: v for k, v in own.items() if not k.endswith("num_batches_tracked")}
    try:
        found = _read(path, wanted)
    except Exception as error:  # Unpickling raises anything.
        cause = (
            cause_of(error)
            if isinstance(error, OSError)
            else "it is damaged, or no file of tensors"
        )
        raise UsageError(f"Cannot read the weights {path}: {cause}.") from None
    for key, value in wanted.items():
        if not isinstance(found.get(key), Tensor) or found[key].shape != value.shape:
            raise UsageError(f"{path} should have {key} of shape {tuple(value.shape)}.")
    module.load_state_dict(own | {key.removeprefix(prefix): found[key] for key in wanted})


def _read(path: Path, wanted: Mapping[str, Tensor]) -> dict[str, Tensor]:
    if path.suffix != ".safetensors":
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    with safe_open(path, "pt") as file:
        return {key: file.get_tensor(key) for key in wanted.keys() & file.keys()}
