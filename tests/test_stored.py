"""What users stored with a release opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from trees import contents, pixels

from eedcli.learning.models import classifiers, parts

TRAIN = ("train", "classify", "photos", "--model", "mini", "--preset", "smoke")
TRAIN += ("--size", 16, "--iterations", 5, "--out")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "stored/0.1.0", tmp_path, dirs_exist_ok=True)
    for module in (parts, classifiers):
        monkeypatch.setattr(module, "MINI_WIDTHS", (4, 4, 4, 4))


def means(results):
    return {(each["model"], each["data"]): each["mean"] for each in results["results"]}


def test_a_half_finished_duplicate(eed):
    before = contents("half")
    summary = eed("diffuse", "photos", "half", "--steps", 8, "--json").records[-1]
    assert (summary["up_to_date"], summary["transformed"], summary["complete"]) == (4, 4, True)
    assert before.items() <= contents("half").items()
    eed("verify", "half", "--src", "photos")
    eed("diffuse", "photos", "fresh", "--steps", 8)
    for key in filter(lambda key: key.endswith(".png"), before):
        assert np.abs(pixels(f"half/{key}").astype(int) - pixels(f"fresh/{key}")).max() <= 1


def test_a_run(eed):
    assert "already trained" in eed(*TRAIN, "run").out
    [found] = eed("evaluate", "run", "--on", "photos", "--fgsm", 8, "--json").records
    assert means(found) == means(json.loads(Path("results.json").read_text()))
    assert found["results"][0]["caveats"] == ["unverified labels"]
    Path("photos/train/a/0.png").unlink()
    eed(*TRAIN, "run", status=2)


def test_a_checkpoint(eed):
    begun = Path("stopped/log.csv").read_text()
    eed(*TRAIN, "stopped")
    assert Path("stopped/log.csv").read_text().startswith(begun)
    assert "unverified labels" in eed("evaluate", "stopped", "--on", "photos").out
    logs = (np.loadtxt(f"{run}/log.csv", delimiter=",", skiprows=1) for run in ("stopped", "run"))
    np.testing.assert_allclose(*logs, rtol=0.05)  # Another CPU rounds otherwise.


def test_a_study(eed):
    before = json.loads(Path("study/reports/study/results.json").read_text())
    record = Path("study/studies/study.json")  # It names the folder that it was made in.
    record.write_text(json.dumps(json.loads(record.read_text()) | {"data": {"photos": "photos"}}))
    assert means(eed("evaluate", "study", "--json").records[0]) == means(before)
    done = eed("train", "study", "study.yaml", "--data", "photos=photos", "--out", "study")
    assert done.out.count("already trained") == 2
    assert means(eed("evaluate", "study", "--json").records[0]) == means(before)
