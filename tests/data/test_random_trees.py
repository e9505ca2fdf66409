"""Trees of photographs and masks under random names, suffixes, folders and modes."""

import string
from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFilter
from trees import contents, paletted, put

TREES = 120


@cache
def _sources():
    names = ("astronaut", "coffee", "chelsea", "rocket", "camera", "coins", "brick", "moon")
    return [Image.fromarray(getattr(skimage.data, name)()) for name in names]


def _word(rng):
    return "".join(rng.choice(list(string.ascii_letters), rng.integers(1, 8)))


def _photograph(rng, size, mode):
    source = _sources()[rng.integers(len(_sources()))]
    left, top = (int(rng.integers(side - 160)) for side in source.size)
    image = source.crop((left, top, left + 160, top + 160)).resize(size).convert("RGB")
    return image.quantize() if (mode, source.mode) == ("P", "RGB") else image.convert(mode)


def _mask(rng, size, mode):
    image = Image.new("L", size)
    for _ in range(rng.integers(0 if rng.random() < 0.15 else 1, 5)):
        x, y = (int(rng.integers(side - 20)) for side in size)
        box = (x, y, x + int(rng.integers(8, 50)), y + int(rng.integers(8, 50)))
        draw, value = ImageDraw.Draw(image), int(rng.integers(1, 12))
        value = 255 if mode in ("binary", "soft", "1", "white") else value
        (draw.ellipse, draw.rectangle, lambda b, v, d=draw: d.line(b, v, 3))[rng.integers(3)](
            box, value
        )
    return {
        "soft": lambda: image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.5))),
        "1": lambda: image.convert("1"),
        "white": lambda: image.convert("RGB"),
        "P": lambda: paletted(np.asarray(image)),
        "colour": lambda: paletted(np.asarray(image)).convert("RGB"),
        "RGBA": lambda: paletted(np.asarray(image)).convert("RGBA"),
        "deep": lambda: Image.fromarray(np.asarray(image).astype(np.uint16) * 1000),
    }.get(mode, lambda: image)()


MASK_SUFFIXES = {
    "ids": "png tif bmp gif pgm",
    "binary": "png jpg tif bmp gif",
    "soft": "png jpg",
    "1": "png tif bmp",
    "white": "png jpg",
    "P": "png gif tif bmp",
    "colour": "png bmp tif",
    "RGBA": "png",
    "deep": "png tif",
}


def random_tree(root, seed):
    """The keys of its photographs."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def affix(*known):
        word, mark = pick(_word(rng), _word(rng), str(rng.integers(9)), *known), pick(*"_-.")
        return pick("{}", "{}", "{}" + mark + word, "{}" + mark + word, word + mark + "{}")

    mode, photo_mode = pick(*MASK_SUFFIXES), pick("RGB", "RGB", "RGB", "L", "P")
    suffixes = (
        pick("png", *["jpg", "JPEG", "tif"] * (photo_mode != "P")),
        pick(*MASK_SUFFIXES[mode].split()),
    )
    folders = pick("images", _word(rng), ""), pick("masks", "gt", _word(rng), _word(rng))
    folders = pick(folders, folders, (folders[0],) * 2, (folders[0], f"{folders[0]}/{folders[1]}"))
    names = [pick("{}", affix("img")), affix("mask", "seg")]
    if (folders[0], names[0], suffixes[0]) == (folders[1], names[1], suffixes[1]):
        names[1] = "{}_" + _word(rng)
    prefix = _word(rng)
    stem = pick(
        lambda i: f"{i:04}",
        lambda i: f"{prefix}_{i}",
        lambda i: rng.bytes(6).hex(),
        lambda i: _word(rng) + "xyz"[i % 3] * (2 + i),
    )
    shape = pick("{split}/{folder}", "{folder}/{split}")
    fixed, photographs = pick(None, (96, 64)), set()
    for split in pick([""], ["train", "val"], [_word(rng) + "1", _word(rng) + "2"]):
        for number in range(rng.integers(1, 7)):
            size, own = fixed or tuple(rng.integers(48, 130, 2).tolist()), stem(number)
            keys = [
                Path(f"./{shape.format(split=split, folder=folder)}/{name.format(own)}.{suffix}")
                for folder, name, suffix in zip(folders, names, suffixes, strict=True)
            ]
            put(root, keys[0], _photograph(rng, size, photo_mode))
            if rng.random() < 0.95:
                put(root, keys[1], _mask(rng, size, mode))
            photographs.add(keys[0].as_posix())
    return photographs


def test_a_mask_is_never_transformed(eed):
    refused = 0
    for seed in range(TREES):
        photographs = random_tree(f"src{seed}", seed)
        done = eed("diffuse", f"src{seed}", f"dst{seed}", "--steps", 2, "--json", status=None)
        transformed = {r["file"] for r in done.records if r.get("status") == "transformed"}
        assert transformed <= photographs, seed
        refused += done.status != 0
        if done.status == 0:
            before, after = contents(f"src{seed}"), contents(f"dst{seed}")
            assert transformed == photographs, seed
            assert all(before[key] == after[key] for key in before.keys() - photographs), seed
    assert refused <= TREES / 10
