"""The table of operations. Commands, presets, `preview`, studies and transforms all go by it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eedcli.pipeline.operation import Operation

# Each with its class and its line in `eed --help`, which must not wait for any of them to load.
OPERATIONS = {
    "diffuse": ("Diffuse", "Remove texture and keep shapes, by edge enhancing diffusion."),
    "texturize": (
        "Texturize",
        "Lay a random texture over each photograph, with Coelho's autoencoder.",
    ),
    "stylize": ("Stylize", "Give each photograph the style of another image, by AdaIN."),
    "shuffle": ("Shuffle", "Keep texture and destroy shapes, by shuffling Voronoi cells."),
    "crop-classes": ("CropClasses", "Cut out every object, as an ImageFolder per split."),
}


def operation_named(command: str) -> "type[Operation]":
    module = import_module(f"{__name__}.{command.replace('-', '_')}")
    return getattr(module, OPERATIONS[command][0])
