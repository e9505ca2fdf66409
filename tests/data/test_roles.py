"""No label is transformed, and no photograph is taken for one."""

import json
from pathlib import Path

import numpy as np
import pytest
import trees
from PIL import Image, ImageDraw, ImageFilter
from trees import block, contents, photo, put

from eedcli.data.discovery import roles


def soft(shift=0):
    return Image.fromarray(np.roll(block(255), shift, 1)).filter(ImageFilter.GaussianBlur(1))


def digit(number):
    image = Image.new("L", (112, 112))
    ImageDraw.Draw(image).line((30 + number, 20, 70, 90), 255, 9)
    return image.resize((28, 28), Image.Resampling.LANCZOS)


@pytest.mark.parametrize(
    ("photos", "labels", "label"),
    [
        ("crack/imgs/n{}.jpg", "crack/imgs/n{}.png", soft()),
        ("eye_{}.png", "eye_{}_r2.png", Image.fromarray(block(1) > 0)),
        ("{}_0.bmp", "{}_1.bmp", np.dstack([block(200)] * 3)),
        ("images/{}.jpg", "images/{}.png", block(3)),
        ("a/img-{:06}.jpg", "b/{:08}.png", block(3)),
        ("{}/img.png", "{}/out.png", trees.paletted(block(1))),
        ("images/val2017/{}.jpg", "annotations/val2017/{}.png", block(105)),
        ("leftImg8bit/{}_leftImg8bit.png", "leftImg8bit_transmittance/{}_t.png", photo()[..., 0]),
    ],
)
def test_labels_under_any_name(changed, photos, labels, label):
    for i in range(3):
        put("src", photos.format(i))
        put("src", labels.format(i), label)
    assert changed() == {photos.format(i) for i in range(3)}


@pytest.mark.parametrize(
    "second", ["right/{}.png", "overlay/{}_mask.png", "gt/{}.png", "left/{}.sad"]
)
def test_two_photographs_that_pair_are_both_transformed(changed, second):
    for i in range(3):
        put("src", f"left/{i}.png")
        put("src", second.format(i), put(".", "x.png", photo(f"{i}")).read_bytes())
    assert changed() == contents("src").keys()


@pytest.mark.parametrize("image", [photo, lambda key: block(0, 255), lambda key: digit(len(key))])
def test_a_word_in_a_class_makes_no_label(changed, image):
    for name in ("Audi_A4", "Ford_GT", "flow", "mask", "sea"):
        for i in range(3):
            put("src", f"train/{name}/{i}.png", image(f"{name}{i}"))
    assert changed("src", "--kappa", 1000) == contents("src").keys()


def many_photographs_and(key, label):
    for i in range(40):
        put("src", f"{i}.png")
    put("src", key, label)


def test_one_mask_among_many_photographs_is_carried_over(changed):
    many_photographs_and("17_3.png", block(2))
    assert contents("src").keys() - changed() == {"17_3.png"}


def test_a_mask_that_pairs_with_nothing_fails_by_name(eed):
    many_photographs_and("99.png", block(2))
    assert "99.png: it may be a label" in eed("diffuse", "src", "dst", "--steps", 1, status=1).err
    assert len(contents("dst")) == 40
    eed("diffuse", "src", "dst", "--steps", 1, "--keep", "99.png")
    assert contents("dst")["99.png"] == contents("src")["99.png"]


def test_a_mask_that_no_sample_saw_is_caught_as_it_passes(eed, monkeypatch):
    many_photographs_and("99.png", block(2))
    monkeypatch.setattr(roles.Judge, "_samples", lambda self, by_size: by_size[-1:])
    assert "99.png: it may be a label" in eed("diffuse", "src", "dst", "--steps", 1, status=1).err
    assert "99.png" not in contents("dst")


def test_clip_art_among_photographs_is_one_of_them(changed):
    many_photographs_and("logo.png", block(0, 255)[:50, :70])
    assert len(changed("src", "--kappa", 1000)) == 41


@pytest.mark.parametrize("source_at_hand", [True, False])
def test_a_label_that_an_earlier_release_diffused(eed, source_at_hand):
    for i in range(3):
        put("src", f"eye_{i}.png")
        put("src", f"eye_{i}_r2.png", block(255))
    eed("diffuse", "src", "dst", "--steps", 2, "--images", "*")
    path = Path("dst/.eed-manifest.json")
    as_it_was = {"eed": "0.1.0", "selection": {"layout": None, "images": [], "keep": []}}
    path.write_text(json.dumps(json.loads(path.read_text()) | as_it_was))
    Path("src").rename("src" if source_at_hand else "away")
    assert eed("verify", "dst", status=1).out.count("_r2.png: a label, but transformed") == 3
    Path("src" if source_at_hand else "away").rename("src")
    eed("diffuse", "src", "dst", "--steps", 2)
    assert all(contents("dst")[k] == data for k, data in contents("src").items() if "r2" in k)
    eed("verify", "dst")


def test_a_duplicate_is_read_by_its_record_and_not_by_its_looks(eed, inspected):
    trees.masks("src")
    eed("diffuse", "src", "dst", "--steps", 5792, "--kappa", 1000)
    assert inspected("dst")["splits"] == {"train": 2, "val": 2}


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_colour_masks_that_compression_or_resizing_has_smeared(changed, suffix):
    rng = np.random.default_rng(0)
    for i in range(4):
        colours = rng.integers(0, 256, (8, 3), np.uint8)[rng.integers(0, 8, (3, 4))]
        sharp = Image.fromarray(colours).resize((60, 40), Image.Resampling.NEAREST)
        put("src", f"images/{i}.jpg")
        put("src", f"masks/{i}.{suffix}", sharp.resize((96, 64), Image.Resampling.BICUBIC))
    assert changed() == {f"images/{i}.jpg" for i in range(4)}


@pytest.mark.parametrize("name", ["normal", "shallow_depth"])
def test_one_of_two_classes_is_grey_and_named_like_a_label(changed, name):
    for i in range(3):
        put("src", f"{name}/{i}.jpg", photo(f"{i}")[..., 0])
        put("src", f"other/{i}.jpg")
    assert changed() == contents("src").keys()
