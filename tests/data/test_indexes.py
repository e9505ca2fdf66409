"""No original stays where a loader would find it."""

import base64
import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
import trees
import yaml
from trees import coco_json, contents, put

RUN = ("diffuse", "src", "dst", "--steps", 2)


def labelme(name, data):
    shapes = [{"label": "cup", "points": [[1, 1], [20, 20]], "shape_type": "rectangle"}]
    return {"shapes": shapes, "imagePath": name, "imageData": base64.b64encode(data).decode()}


@pytest.mark.parametrize("name", ["a.png", "..\\elsewhere\\a.png", "a.json"])
def test_labelme_loses_its_copy_of_the_photograph(eed, name):
    record = labelme(name, put("src", "a.png").read_bytes())
    put("src", "a.json", json.dumps(record, indent=2))
    eed(*RUN)
    wanted = record | {"imagePath": "a.png", "imageData": None}
    assert Path("dst/a.json").read_text() == json.dumps(wanted, indent=2)
    eed("verify", "dst")


def test_an_embedded_photograph_without_a_file_fails_and_a_mask_does_not(eed):
    put("src", "b.json", json.dumps(labelme("b.png", put("src", "a.png").read_bytes())))
    mask = put(".", "m.png", trees.scene(1, 2, 3).repeat(9, 0).repeat(9, 1)).read_bytes()
    put("src", "c.json", json.dumps({"mask": base64.b64encode(mask).decode()}))
    assert "b.json: it embeds a photograph" in eed(*RUN, status=1).err
    assert contents("dst").keys() == {"a.png", "c.json"}


@pytest.mark.parametrize("slash", ["/", "\\/"])
def test_json_changes_in_its_paths_only(eed, tmp_path, slash):
    put("src", "images/a.jpg")

    def text(root):
        return coco_json(f"{tmp_path}/{root}/images/a.jpg", "/gone/b.jpg", category="src/other")

    put("src", "all.json", text("src").replace("/", slash))
    eed(*RUN)
    assert json.loads(Path("dst/all.json").read_text()) == json.loads(text("dst"))
    assert slash != "/" or Path("dst/all.json").read_text() == text("dst")


@pytest.mark.parametrize("staging", ["copy", "linked folder", "linked files"])
@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_lists_of_a_staged_source(eed, tmp_path, staging, end):
    trees.flat("home/images", 2)
    trees.flat("home/other", 1, 30)
    lines = [f"{tmp_path}/home/images/000.png,1", f"{tmp_path}/home/other/000.png,2", ""]
    put("src", "list.csv", end.join(lines))
    if staging == "linked folder":
        Path("src/images").symlink_to("../home/images")
    else:
        link = {"copy_function": lambda a, b: Path(b).symlink_to(tmp_path / a)}
        shutil.copytree("home/images", "src/images", **({} if staging == "copy" else link))
    eed(*RUN)
    lines[0] = f"{tmp_path}/dst/images/000.png,1"
    assert Path("dst/list.csv").read_bytes().decode() == end.join(lines)
    eed("verify", "dst")


def test_a_moved_duplicate(eed, tmp_path):
    put(
        trees.yolo("src"),
        "data.yaml",
        f"path: {tmp_path}/src\ntrain: images/train\nnames: [a, b]\n",
    )
    put("src", "all.txt", f"{tmp_path}/src/images/train/0.jpg\n")
    eed("diffuse", "src", "first", "--steps", 2)
    Path("first").rename("dst")
    assert not yaml.safe_load(Path("dst/data.yaml").read_text())["path"]
    [problem, _] = eed("verify", "dst", "--json", status=1).records
    assert problem["file"] == "dst/all.txt"
    eed(*RUN)
    assert Path("dst/all.txt").read_text() == f"{tmp_path}/dst/images/train/0.jpg\n"
    eed("verify", "dst")


def test_verify_finds_an_index_that_has_come_to_lead_to_originals(eed, tmp_path):
    put(trees.flat("src"), "all.txt", f"{tmp_path}/home/000.png\n")
    eed(*RUN)
    shutil.copytree("src", "home")
    assert "all.txt: it leads to the originals" in eed("verify", "dst", status=1).out
    eed(*RUN)
    eed("verify", "dst")


@pytest.mark.parametrize("link", ["symbolic", "hard"])
def test_copies_replace_links(eed, link):
    trees.gta5("src")
    eed(*RUN, "--link", link)
    eed(*RUN)
    assert not Path("dst/labels/00000.png").samefile("src/labels/00000.png")


def pack(path, members):
    Path(path).parent.mkdir(exist_ok=True)
    if path.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return
    with tarfile.open(path, "w:gz" if path.endswith("gz") else "w") as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize("name", ["all.zip", "train/shard-0.tar", "more/x.tar.gz"])
def test_archives(eed, name):
    photographs = contents(trees.flat("src"))
    pack(f"src/{name}", {f"other/x{key}": data for key, data in photographs.items()})
    assert name in eed(*RUN, status=2).err
    pack(f"src/{name}", {f"download/{key}": data for key, data in photographs.items()})
    pack("src/more/notes.zip", {"notes.txt": b"x"})
    assert "1 left out" in eed(*RUN).out
    assert contents("dst").keys() == {*photographs, "more/notes.zip"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("license_plates.txt", "{}"),
        ("valid.part", "7|{}|cat"),
        ("filelist", "{}"),
        ("a.xml", "<path><![CDATA[{}]]></path>"),
        ("a.xml", '<image name="{}"/>'),
        ("a.json", '["file://{}"]'),
    ],
)
def test_any_index(eed, tmp_path, name, text):
    put(trees.flat("src", 1), name, text.format(tmp_path / "src/000.png"))
    eed(*RUN)
    assert Path("dst", name).read_text() == text.format(tmp_path / "dst/000.png")
