"""The methods as torchvision v2 transforms. Masks, boxes and labels pass through untouched."""

from typing import Any

import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

from eedcli import api, presets
from eedcli.errors import UsageError
from eedcli.files import StrPath
from eedcli.operations import OPERATIONS, diffuse, operation_named, stylize, texturize
from eedcli.pipeline.operation import Transform

__all__ = ["Apply", "Diffuse", "Stylize", "Texturize"]


class _ImageTransform(v2.Transform):  # type: ignore[misc]
    """Draws one seed per call from torch's generator, which DataLoader seeds for each worker."""

    def __init__(self, operation: Transform, threads: int | None = 1) -> None:
        super().__init__()
        self.operation, self.threads = api.single_result(operation), threads

    def extra_repr(self) -> str:
        return ", ".join(f"{k}={v!r}" for k, v in self.operation.settings.model_dump().items())

    def _needs_transform_list(self, flat_inputs: list[Any]) -> list[bool]:
        if any(isinstance(item, tv_tensors.Image | tv_tensors.Video) for item in flat_inputs):
            return [isinstance(item, tv_tensors.Image | tv_tensors.Video) for item in flat_inputs]
        candidates = [
            isinstance(item, Image.Image) or (type(item) is torch.Tensor and item.ndim >= 3)
            for item in flat_inputs
        ]
        if sum(candidates) != 1:
            raise TypeError(
                f"{type(self).__name__} found {sum(candidates)} inputs that could be the image. "
                "Wrap images in tv_tensors.Image and masks in tv_tensors.Mask."
            )
        return candidates

    def make_params(self, flat_inputs: list[Any]) -> dict[str, Any]:
        return {"seed": int(torch.randint(2**62, ())) if self.operation.seeded else 0}

    def transform(self, image: Any, params: dict[str, Any]) -> Any:
        is_wrapped = isinstance(image, tv_tensors.TVTensor)
        bare = image.as_subclass(torch.Tensor) if is_wrapped else image
        result = api.apply(self.operation, bare, params["seed"], self.threads)
        return tv_tensors.wrap(result, like=image) if is_wrapped else result


class Apply(_ImageTransform):
    """Any preset that changes only the photograph. `settings` override it."""

    def __init__(self, preset: StrPath, **settings: Any) -> None:
        command = presets.command_of(preset)
        if command not in OPERATIONS or not issubclass(kind := operation_named(command), Transform):
            raise UsageError(f"{preset} is no preset that changes only the photograph.")
        super().__init__(kind.from_preset(preset, **settings))


class Diffuse(_ImageTransform):
    """Edge enhancing diffusion. The arguments are those of `eedcli.diffuse`."""

    def __init__(
        self,
        preset: StrPath = "mild",
        steps: int | None = None,
        solver: str | None = None,
        *,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        operation = diffuse.Diffuse.from_preset(preset, steps=steps, solver=solver, **settings)
        super().__init__(operation, threads)


class Texturize(_ImageTransform):
    """A new random texture for each image. `transform` is translate, rotate or adain."""

    def __init__(
        self, strength: float = 0.25, transform: str = "translate", weights: StrPath | None = None
    ) -> None:
        kind = texturize.Texturize
        super().__init__(kind.from_preset(strength=strength, transform=transform, weights=weights))


class Stylize(_ImageTransform):
    """AdaIN style transfer, with a style drawn for each image from the folder `styles`."""

    def __init__(
        self,
        styles: StrPath,
        alpha: float = 1,
        weights: StrPath | None = None,
        encoder: str | None = None,
    ) -> None:
        settings = {"styles": styles, "alpha": alpha, "weights": weights, "encoder": encoder}
        super().__init__(stylize.Stylize.from_preset(**settings))
