"""The methods as torchvision v2 transforms. Masks, boxes and labels pass through untouched."""

from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

from eedcli import api, presets
from eedcli.files import StrPath
from eedcli.methods.scale import Planes
from eedcli.operations import texturize
from eedcli.operations.stylizer import Stylizer, list_styles
from eedcli.run.operation import seed_for
from eedcli.settings import Diffusion, Stylizing, Texturizing

__all__ = ["Diffuse", "Stylize", "Texturize"]


class _ImageTransform(v2.Transform):  # type: ignore[misc]
    """Draws one seed per call from torch's generator, which DataLoader seeds for each worker."""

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
        return {"seed": int(torch.randint(2**62, ()))}

    def transform(self, image: Any, params: dict[str, Any]) -> Any:
        if not isinstance(image, tv_tensors.TVTensor):
            return self._on_image(image, params["seed"])
        return tv_tensors.wrap(
            self._on_image(image.as_subclass(torch.Tensor), params["seed"]), like=image
        )

    def _on_image(self, image: Any, seed: int) -> Any:
        def method(planes: Planes) -> Planes:
            return self._on_planes(planes, [seed_for(seed, str(i)) for i in range(len(planes))])

        return api.apply(method, image)

    def _on_planes(self, planes: Planes, seeds: list[int]) -> Planes:
        raise NotImplementedError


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
        super().__init__()
        chosen = presets.load(Diffusion, preset, steps=steps, solver=solver, **settings)
        self.settings, self.threads = api.single_count(chosen), threads

    def make_params(self, flat_inputs: list[Any]) -> dict[str, Any]:
        return {"seed": 0}

    def _on_image(self, image: Any, seed: int) -> Any:
        return api.diffuse_with(self.settings, image, self.threads)


class Texturize(_ImageTransform):
    """A new random texture for each image. `transform` is translate, rotate or adain."""

    def __init__(
        self, strength: float = 0.25, transform: str = "translate", weights: StrPath | None = None
    ) -> None:
        super().__init__()
        settings = presets.load(Texturizing, strength=strength, transform=transform)
        self.operation = texturize.Texturize(settings, Path(weights) if weights else None)

    def _on_planes(self, planes: Planes, seeds: list[int]) -> Planes:
        return self.operation.on_planes(planes, seeds)


class Stylize(_ImageTransform):
    """AdaIN style transfer, with a style drawn for each image from the folder `styles`."""

    def __init__(
        self,
        styles: StrPath,
        alpha: float = 1,
        weights: StrPath | None = None,
        encoder: str | None = None,
    ) -> None:
        super().__init__()
        self.styles = list_styles(Path(styles))
        alpha = presets.load(Stylizing, alpha=alpha).alpha
        self.stylizer = Stylizer(Path(weights) if weights else None, encoder, alpha)

    def _on_planes(self, planes: Planes, seeds: list[int]) -> Planes:
        styles = [self.styles[seed % len(self.styles)] for seed in seeds]
        return self.stylizer(planes, styles, seeds)
