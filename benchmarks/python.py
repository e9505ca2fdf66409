"""The Python entry points on one core: milliseconds a call"""

from functools import partial
from typing import Any

import torch
from PIL import Image

import eedcli
from benchmarks.tools import SIZES, Rows, name, photo, timed
from eedcli.transforms import Diffuse, Stylize, Texturize


def rows() -> Rows:
    torch.set_num_threads(1)
    Image.fromarray(photo(200, 200)).save("style.png")
    calls: dict[str, Any] = {
        "diffuse": partial(eedcli.diffuse, threads=1),
        "Diffuse": Diffuse(threads=1),
        "Texturize": Texturize(),
        "Stylize": Stylize("style.png"),
    }
    yield "Call", "Size", "PIL", "uint8 tensor", "float tensor"
    for title, call in calls.items():
        for size in (SIZES[0], SIZES[2]):
            tensor = torch.from_numpy(photo(*size)).permute(2, 0, 1).contiguous()
            inputs = Image.fromarray(photo(*size)), tensor, tensor / 255
            seconds = timed(
                *(partial(call, x) for x in inputs), repeats=15 if size == SIZES[0] else 3
            )
            yield title, name(size), *(f"{1000 * time:,.1f}" for time in seconds)
