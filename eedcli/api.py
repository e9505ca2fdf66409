"""The functions for Python programs: an image in, the same kind of image out."""

import os
import sys
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eedcli.cluster import allowed_cores
from eedcli.data.images.modes import working_pixels
from eedcli.errors import UsageError
from eedcli.methods.scale import Planes, finish
from eedcli.operations.diffuse import Diffuse
from eedcli.pipeline.operation import Context, Transform, seed_for

ImageT = TypeVar("ImageT")
Method = Callable[[Planes, int], Planes]

# Resampling overshoots 0..1 a little. Normalised images and the scale 0..255 go much further.
FLOAT_RANGE = (-0.3, 1.3)


def diffuse(
    image: ImageT,
    preset: str | os.PathLike[str] = "mild",
    steps: int | None = None,
    solver: Literal["fast", "exact"] | None = None,
    *,
    threads: int | None = None,
    **settings: Any,
) -> ImageT:
    """Apply edge enhancing diffusion, and return the same kind, shape and dtype.

    `image` is a PIL image, a numpy array (HW or HWC) or a torch tensor (CHW or NCHW, on any
    device). uint8 and uint16 span their dtype, floats span 0 to 1, and alpha is left alone.
    `steps`, `solver` ("fast" unless the preset says otherwise) and `settings` such as `kappa`
    override the preset. `threads` defaults to all allowed cores.
    """
    operation = Diffuse.from_preset(preset, steps=steps, solver=solver, **settings)
    return apply(single_result(operation), image, threads=threads)


def single_result(operation: Transform) -> Transform:
    if operation.varies and len(operation.variants()) > 1:
        raise UsageError(f"One image comes back, so give one value of {operation.varies}.")
    return operation


def _default_threads() -> int:
    torch = sys.modules.get("torch")
    in_data_loader = torch is not None and torch.utils.data.get_worker_info() is not None
    return 1 if in_data_loader else allowed_cores()


def apply(operation: Transform, image: ImageT, seed: int = 0, threads: int | None = None) -> ImageT:
    """Run an operation on any kind of image that `diffuse` takes."""
    context = Context(threads=threads or _default_threads())

    def method(planes: Planes, white: int) -> Planes:
        seeds = [seed_for(seed, str(index)) for index in range(len(planes))]
        [result] = operation.on_planes(planes, seeds, context)
        return finish(result, white, whole=white > 1, stretch=operation.stretch)

    result: Any
    torch = sys.modules.get("torch")
    if isinstance(image, Image.Image):
        pixels = _on_array(method, working_pixels(image))
        result = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        result.info = {k: v for k, v in image.info.items() if k != "transparency"}
        if image.mode == "CMYK":
            result.info.pop("icc_profile", None)
    elif isinstance(image, np.ndarray):
        result = _on_array(method, image)
    elif torch is not None and isinstance(image, torch.Tensor):
        result = _on_tensor(method, image)
    else:
        raise TypeError(f"Expected a PIL image, an array or a tensor, not {type(image).__name__}.")
    return result


def _on_array(method: Method, image: NDArray[Any]) -> NDArray[Any]:
    if image.ndim not in (2, 3) or np.atleast_3d(image).shape[2] > 4 or not image.size:
        raise UsageError(f"An array must be HW, or HWC with 1 to 4 channels, not {image.shape}.")
    white = _white(image.dtype.name)
    planes = np.atleast_3d(image).transpose(2, 0, 1)[None].astype(np.float32)
    colour = _on_planes(method, planes, white)
    result = image.copy()
    np.atleast_3d(result)[..., : colour.shape[1]] = colour[0].transpose(1, 2, 0)
    return result


def _on_tensor(method: Method, image: Any) -> Any:
    if image.ndim not in (3, 4) or image.shape[-3] > 4 or 0 in image.shape[-3:]:
        shape = tuple(image.shape)
        raise UsageError(f"A tensor must be CHW or NCHW with 1 to 4 channels, not {shape}.")
    white = _white(str(image.dtype).removeprefix("torch."))
    result = image.detach().clone()
    batch = result if image.ndim == 4 else result[None]
    if len(batch):
        planes = batch.float().clone()
        colour = _on_planes(method, planes.numpy() if planes.is_cpu else planes, white)
        batch[:, : colour.shape[1]] = sys.modules["torch"].as_tensor(colour)
    return result


def _on_planes(method: Method, planes: Planes, white: int) -> Planes:
    colour = planes[:, : 1 if planes.shape[1] < 3 else 3]
    if white == 1:
        low, high = float(colour.min()), float(colour.max())
        if not FLOAT_RANGE[0] <= low <= high <= FLOAT_RANGE[1]:
            raise UsageError(
                f"Floats must span 0 to 1, but these go from {low:.3g} to {high:.3g}. The result "
                "depends on the scale: divide by the white level, and normalise afterwards."
            )
    colour *= 255 / white
    return method(colour, white)


def _white(dtype: str) -> int:
    if "float" in dtype:
        return 1
    if dtype not in ("uint8", "uint16"):
        raise UsageError(f"{dtype} has no known white level. Use uint8, uint16 or floats 0 to 1.")
    return int(np.iinfo(dtype).max)
