"""A study whose file and data change between its commands."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
import trees
import yaml
from PIL import Image
from trees import put

from eedcli.report import export
from eedcli.studies import assessment, workspace

TRAIN = ("train", "study", "own.yaml", "--data", "d=data", "--out")


@pytest.fixture
def study(eed):
    for split, i in ((split, i) for split in ("train", "val") for i in range(3)):
        put("data", f"images/{split}/{split}{i}.png")
        put("data", f"masks/{split}/{split}{i}.png", trees.scene(0, 1, 2))
    values = {
        "task": "segment",
        "model": "mini",
        "training": {"iterations": 2, "batch_size": 2, "size": 32, "precision": "float32"},
        "seeds": [0],
        "datasets": {"d": {}},
        "duplicates": {"soft": {"from": "d", "command": "diffuse", "settings": {"steps": 4}}},
        "models": {"original": {"data": "d"}, "diffused": {"data": "soft"}},
        "evaluate": {"data": ["d", "soft"]},
        "published": {"miou": {"original": {"d": 70}}},
    }
    save(values)
    return values


def save(values):
    put(".", "own.yaml", yaml.safe_dump(values))


def edit(study, rng):
    split = rng.choice(["train", "val", "val"])
    photos = sorted(Path("data/images", split).iterdir())
    photo = rng.choice(photos)
    mask = Path("data/masks", split, photo.name)
    soft = study["duplicates"]["soft"]["settings"]
    match rng.randrange(8):
        case 0:
            put(".", str(photo), trees.photo(str(rng.random())))
        case 1 | 2:
            put(".", str(mask), trees.scene(*rng.sample(range(3), 3)))
        case 3 if len(photos) > 1:
            for path in (photo, mask):
                path.rename(
                    path.parent.with_name("val" if split == "train" else "train") / path.name
                )
        case 4:
            study["training"]["iterations"] += 1
        case 5:
            soft |= rng.choice([{"steps": soft["steps"] + 1}, {"sigma": rng.uniform(1, 2)}])
        case 6:
            study["evaluate"]["fgsm"] = [rng.randrange(1, 9)]
        case _:
            study["description"] = str(rng.random())
    save(study)


def page(eed, folder):
    if eed("evaluate", folder, status=None).status:
        return None
    own = Path(folder, "reports/own")
    return (own / "report.html").read_text(), (own / "results.csv").read_text()


def follow_cures(eed):
    for _ in range(9):
        if not (done := eed(*TRAIN, "out", status=None)).status:
            return
        for path in re.findall(r"out/\S+\.png", done.err):
            Path(path).unlink(missing_ok=True)
        for folder in re.findall(r"(out/\S+) (?:holds another run|was made with other)", done.err):
            shutil.rmtree(folder)
    pytest.fail(done.err)


@pytest.mark.parametrize("seed", range(4))
def test_every_report_equals_that_of_a_fresh_folder(eed, study, seed, monkeypatch):
    monkeypatch.setattr(assessment.figures, "result_figures", lambda results: [])  # for speed
    rng = random.Random(seed)
    follow_cures(eed)
    page(eed, "out")
    for turn in range(5):
        edit(study, rng)
        eed(*TRAIN, f"fresh{turn}")
        assert (right := page(eed, f"fresh{turn}"))
        assert page(eed, "out") in (None, right)
        eed(*TRAIN, "out", status=None)
        assert page(eed, "out") in (None, right)
        if turn == 4 or rng.random() < 0.7:
            follow_cures(eed)
            assert page(eed, "out") == right


def test_a_refused_change_leaves_the_record_alone(eed, study):
    eed(*TRAIN, "out")
    before, record = page(eed, "out"), Path("out/studies/own.json").read_bytes()
    for change in ({"training": {"iterations": 3}}, {"classes": "common14"}):
        save(study | change)
        eed(*TRAIN, "out", status=2)
        assert Path("out/studies/own.json").read_bytes() == record
        assert page(eed, "out") is None
    Path("own.yaml").unlink()
    for path in Path("out/scores").iterdir():
        path.write_bytes(b"")
    assert page(eed, "out") == before


def test_a_study_is_scored_without_its_training_data(eed, study):
    save(study | {"evaluate": {"data": ["soft"]}})
    eed(*TRAIN, "out")
    shutil.rmtree("data")
    found = eed("evaluate", "out", "--json").records[0]["results"]
    caveats = {row["model"]: row["caveats"] for row in found}
    assert caveats == {"original": ["training data not at hand"], "diffused": []}
    study["duplicates"]["soft"]["settings"]["sigma"] = 2
    save(study | {"evaluate": {"data": ["soft"]}})
    assert "sigma" in eed("evaluate", "out", status=2).err


def test_a_trial_is_marked_everywhere_and_gives_way(eed, study, monkeypatch):
    monkeypatch.setattr(workspace, "SMOKE_SAMPLES", 2)
    eed(*TRAIN, "out", "--smoke")
    eed("evaluate", "out")
    report = Path("out/reports/own")
    found = json.loads((report / "results.json").read_text())
    assert (found["smoke"], found["results"][0]["samples"]) == (True, 2)
    titles = re.findall(r"### .*", (report / "tables.md").read_text())
    rows = (report / "results.csv").read_text().splitlines()[1:]
    assert all(export._SMOKE in text for text in (*titles, *rows))
    assert {Image.open(path).getpixel((0, 0)) for path in report.glob("*.png")} == {(255, 0, 0)}
    assert not Path("out/runs").exists()
    for flags in ([], ["--smoke"]):
        eed(*TRAIN, "out", *flags)
        printed = eed("evaluate", "out").out
        assert "smoke" not in printed.lower()
        assert "(paper 70)" in printed
    assert "Smoke test" in eed("evaluate", "out/smoke/mini-original/seed-0", "--on", "data").out


def test_studies_in_one_folder_keep_their_own_data_and_faults(eed, study):
    eed(*TRAIN, "out")
    before = page(eed, "out")
    shutil.copytree("data", "more")
    put("more", "masks/val/val0.png", trees.scene(2, 1, 0))
    other = {"duplicates": {}, "models": {"z": {"data": "d"}}, "evaluate": {"data": ["d"]}}
    put(".", "z.yaml", yaml.safe_dump(study | other))
    eed("train", "study", "z.yaml", "--data", "d=more", "--out", "out")
    eed("train", "study", "own.yaml", "--out", "out")
    assert page(eed, "out") == before
    shutil.rmtree("out/runs/mini-original")
    done = eed("evaluate", "out", status=1)
    assert "studies/own.json" in done.err
    assert "mIoU" in done.out


def test_a_study_follows_its_description_file(eed, study):
    put(".", "layout.yaml", "classes: [sky, road, car]")
    eed(*TRAIN, "out", "--layout", "layout.yaml")
    assert page(eed, "out")
    put(".", "layout.yaml", "classes: [road, sky, car]")
    assert page(eed, "out") is None
