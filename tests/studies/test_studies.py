import csv
import html
from pathlib import Path

import pytest
import trees
import yaml
from trees import put

from eedcli import presets
from eedcli.studies import study


def tiny_cityscapes(root):
    """With a building, so that its crops have two classes."""
    for path in trees.cityscapes(root).rglob("*labelIds.png"):
        put(".", str(path), trees.scene(11, 7, 26))
    return root


TREES = {"cityscapes": tiny_cityscapes, "imagenette": trees.imagefolder}


@pytest.mark.parametrize("name", presets.shipped("studies"))
def test_shipped_studies_run(eed, name, adain):
    loaded, values = study.load_study(name), yaml.safe_load(eed("presets", name).out)
    for derived in values.get("duplicates", {}).values():
        if derived["command"] == "stylize":  # The tests cannot download the encoder.
            own = {"encoder": str(adain[1]), "weights": str(adain[3])}
            derived["settings"] = derived.get("settings", {}) | own
    path = put(".", f"{name}.yaml", yaml.safe_dump(values, sort_keys=False))
    flags = ["--out", "out", "--smoke", "--layout", "carla-0.9.14"]
    assert "--data" in eed("train", "study", path, *flags, status=2).err
    for key in loaded.datasets:
        flags += ["--data", f"{key}={(TREES.get(key) or getattr(trees, key))(key)}"]
    eed("train", "study", path, *flags)
    assert "to do" not in eed("train", "study", path, *flags, "--dry-run").out
    printed = eed("evaluate", "out").out
    assert all(model in printed for model in loaded.models)
    for by_model in loaded.published.values():
        for model, values in by_model.items():
            assert model in loaded.models
            assert set(values) <= set(loaded.evaluate.data)
    assert "(paper " not in printed
    assert Path("out/reports", name, "report.html").stat().st_size > 10_000


ODD = r"<b>$\x$ =[1]_&"


def test_own_study_resumes_and_keeps_names_as_text(eed):
    trees.camvid("data")
    put("s", "classes.yaml", yaml.safe_dump({"classes": [{ODD: ["car"]}, "road", "sky"]}))
    own = {
        "task": "segment",
        "model": "mini",
        "training": {"iterations": 2, "batch_size": 2, "size": 32},
        "published": {"miou": {f"={ODD}": {"soft": 12.5}}},
        "classes": "classes.yaml",
        "seeds": [0, 1],
        "datasets": {f"d{ODD[:7]}": {}},
        "duplicates": {
            "soft": {"from": f"d{ODD[:7]}", "command": "diffuse", "settings": {"steps": 30}}
        },
        "models": {f"={ODD}": {"data": "soft", "x": 1}},
        "x_label": ODD,
        "evaluate": {"data": [f"d{ODD[:7]}", "soft"], "fgsm": [2], "segments": True},
    }
    put("s", "own.yaml", yaml.safe_dump(own))
    train = ("train", "study", "s/own.yaml", "--out", "out")
    assert eed(*train, "--dry-run").out.count("to do") == 3
    assert not Path("out").exists()
    assert "1 of 2 runs" in eed(*train, "--data", f"d{ODD[:7]}=data", "--shard", "1/2").out
    assert "seed-0" in eed("evaluate", "out", status=1).err
    assert eed(*train).out.count("already trained") == 1
    first = eed("evaluate", "out").out
    assert "Texture lost" in first
    assert "(paper 12.5)" in first
    kept = {path: path.stat().st_mtime_ns for path in Path("out/scores").iterdir()}
    assert eed("evaluate", "out").out == first
    assert kept == {path: path.stat().st_mtime_ns for path in Path("out/scores").iterdir()}
    report = Path("out/reports/own")
    page = (report / "report.html").read_text()
    assert html.escape(ODD) in page
    assert "<b>" not in page
    assert "http:" not in page
    with (report / "results.csv").open() as file:
        assert {row["model"] for row in csv.DictReader(file)} == {f"'={ODD}"}
    assert (
        r"\textless{}b\textgreater{}\$\textbackslash{}x\$ ={[}1{]}\_\&"
        in (report / "tables.tex").read_text()
    )
    assert r"\<b\>\$\\x\$ =\[1\]\_\&" in (report / "tables.md").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("data: mild/2896}", "data: mlid/2896}", "'mlid/2896' is none of"),
        ("data: mild/2896}", "data: mild/7}", "mild/1448"),
        ("segments:", "segmants:", "segmants"),
        ("size: 160", "size: -1", "size"),
    ],
)
def test_mistakes_in_a_study_file(eed, old, new, message):
    put(".", "own.yaml", eed("presets", "camvid").out.replace(old, new))
    assert message in eed("train", "study", "own.yaml", "--out", "out", "--dry-run", status=2).err
