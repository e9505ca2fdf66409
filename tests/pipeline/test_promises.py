"""The promises that every dataset command keeps."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import trees
from trees import contents, put

from eedcli.pipeline.batches import Batcher


def records(outcome):
    *files, summary = map(json.loads, outcome.out.splitlines())
    return {record["file"]: record["status"] for record in files}, summary


def redone(eed, *arguments, status=0):
    files, _ = records(eed(*arguments, "--json", status=status))
    return {key for key, state in files.items() if state in ("transformed", "carried")}


@pytest.fixture(params=["diffuse", "texturize", "stylize", "shuffle", "crop-classes"])
def command(request, eed):
    """Any of the five on `src`, with a flag that changes its settings."""
    trees.cityscapes("src")
    own, other = {
        "diffuse": (["--steps", 9], ["--kappa", 1]),
        "texturize": ([], ["--seed", 1]),
        "stylize": (["--styles", trees.flat("styles", 2, 24)], ["--alpha", 0.5]),
        "shuffle": ([], ["--cells", 5]),
        "crop-classes": ([], ["--min-size", 8]),
    }[request.param]
    own += request.getfixturevalue("adain") if request.param == "stylize" else []
    return lambda dst, *flags, change=False, status=0: eed(
        request.param, "src", dst, *own, *(other if change else []), *flags, status=status
    )


class TestEveryCommand:
    def test_same_bytes_however_the_work_is_split(self, eed, command):
        source = contents("src")
        files, summary = records(command("whole", "--workers", 1, "--json"))
        assert files.keys() == source.keys()
        assert summary["complete"]
        assert "Of the whole" in command("parts", "--shard", "2/3", "--workers", 3).out
        eed("verify", "parts", status=1)
        for shard in ("0/2", "1/2"):
            command("parts", "--shard", shard)
        assert contents("whole") == contents("parts")
        assert contents("src") == source
        eed("verify", "parts")

    def test_a_batch_gives_what_single_photographs_give(self, command, monkeypatch):
        """A CPU takes them one by one, so it stands in for a GPU here."""
        command("single")
        sizes, run = [], Batcher.run
        monkeypatch.setattr(Batcher, "is_full", lambda self, count, pixels: count >= 2)
        monkeypatch.setattr(Batcher, "run", lambda *own: sizes.append(len(own[1])) or run(*own))
        command("batched", "--workers", 1)
        assert set(sizes) == {2}
        assert contents("batched").keys() == contents("single").keys()
        for key in filter(lambda key: key.endswith(".png"), contents("single")):
            single, batched = (trees.pixels(f"{dst}/{key}") for dst in ("single", "batched"))
            assert np.abs(single.astype(int) - batched).max() <= 1  # torch's sums follow the batch

    def test_reruns_and_other_settings(self, command):
        command("dst")
        assert {"transformed", "carried"}.isdisjoint(records(command("dst", "--json"))[0].values())
        before = contents("dst")
        assert "other settings" in command("dst", change=True, status=2).err
        assert contents("dst") == before

    def test_one_bad_file_fails_alone_and_is_retried(self, eed, command):
        command("good")
        path = next(Path("src/leftImg8bit").rglob("*.png"))
        whole = path.read_bytes()
        path.write_bytes(whole[:500])
        assert path.name in command("dst", status=1).err
        assert path.name in eed("verify", "dst", status=1).out
        path.write_bytes(whole)
        command("dst")
        assert contents("dst") == contents("good")


RUN = ("diffuse", "src", "dst", "--steps", 3)
PHOTO, LABEL = "images/00000.png", "labels/00001.png"


@pytest.fixture
def made(eed):
    trees.gta5("src")
    eed(*RUN)
    return contents("dst")


def test_places_that_are_refused(eed, made):
    put("foreign", "thesis.tex", "x")
    Path("link").symlink_to("src")
    for destination in ("src", "src/out", "link/out", ".", "foreign", "foreign/thesis.tex"):
        eed("diffuse", "src", destination, status=2)
    assert "other files" in eed("diffuse", trees.flat("other"), "dst", "--steps", 3, status=2).err
    assert "does not exist" in eed("diffuse", "nowhere", "new", status=2).err
    Path("empty").mkdir()
    assert "No photographs" in eed("diffuse", "empty", "new", status=2).err
    assert contents("dst") == made
    assert not Path("new").exists()


def test_a_link_in_dst_cannot_lead_writes_into_src(eed, made):
    source = contents("src")
    shutil.rmtree("dst/images")
    Path("dst/images").symlink_to("../src/images")
    assert "leads out of DST" in eed(*RUN, status=1).err
    assert contents("src") == source


def test_rerun_does_only_what_is_needed(eed, made):
    Path("dst", PHOTO).unlink()
    put("dst", LABEL, b"short")
    assert redone(eed, *RUN) == {PHOTO, LABEL}
    assert contents("dst") == made
    put("src", PHOTO, trees.photo("another"))
    put("src", "images/new.png")
    os.utime("src/images/00001.png", (0, 0))
    assert eed("verify", "dst", status=1).out.count("in SRC") == 2
    assert redone(eed, *RUN) == {PHOTO, "images/new.png"}
    eed("verify", "dst")


def test_a_copy_of_the_source_resumes(eed, made):
    shutil.copytree("src", "scratch", copy_function=shutil.copyfile)
    assert not redone(eed, "diffuse", "scratch", "dst", "--steps", 3)


def test_a_file_gone_from_the_source_is_reported_and_never_deleted(eed, made):
    Path("src", PHOTO).unlink()
    assert "no longer in SRC" in eed(*RUN, status=1).err
    assert contents("dst") == made
    eed("verify", "dst", status=1)
    Path("dst", PHOTO).unlink()
    eed(*RUN)
    eed("verify", "dst")


@pytest.mark.parametrize("source_at_hand", [True, False])
def test_verify_names_damage_and_a_rerun_mends_it(eed, made, source_at_hand):
    for key in (PHOTO, LABEL):
        put("dst", key, made[key][:-20] + bytes(20))
    assert not redone(eed, *RUN)
    Path("src").rename("src" if source_at_hand else "away")
    problems = [
        json.loads(line) for line in eed("verify", "dst", "--json", status=1).out.splitlines()
    ]
    assert [problem["file"] for problem in problems[:-1]] == [f"dst/{PHOTO}", f"dst/{LABEL}"]
    Path("src" if source_at_hand else "away").rename("src")
    assert redone(eed, *RUN) == {PHOTO, LABEL}
    assert contents("dst") == made
    put("dst", "images/stray.png")
    assert "stray.png: not made by eed" in eed("verify", "dst", status=1).out


def test_verify_sees_a_label_edited_behind_its_time(eed, made):
    path = Path("src", LABEL)
    status = path.stat()
    path.write_bytes(made[LABEL][:-1] + b"x")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "changed in SRC" in eed("verify", "dst", status=1).out
    assert redone(eed, *RUN) == {LABEL}


def test_a_torn_journal_costs_one_file(eed, made):
    [journal] = Path("dst").glob(".eed-journal*")
    journal.write_bytes(journal.read_bytes()[:-9])
    assert len(redone(eed, *RUN)) == 1


def test_records_are_versioned_hidden_files_with_lineage(eed, made):
    assert all(path.is_file() for path in Path("dst").glob(".eed*"))
    eed("texturize", "dst", "second")
    manifest = json.loads(Path("second/.eed-manifest.json").read_text())
    assert [parent["settings"]["steps"] for parent in manifest["lineage"]] == [3]
    Path("second/.eed-manifest.json").write_text(json.dumps(manifest | {"version": 2}))
    assert "newer eed" in eed("verify", "second", status=2).err


def test_several_step_counts(eed, made):
    eed("diffuse", "src", "many", "--steps", "70,3")
    assert contents("many/3") == made
    outcome = eed("diffuse", "src", "many", "--steps", "3,70,90", "--json")
    assert {
        path[:3] for line in outcome.out.splitlines()[:-1] for path in json.loads(line)["outputs"]
    } == {"90/"}
    assert eed("verify", "many").out.count("complete") == 3
    eed("diffuse", "src", "many", "--steps", 3, status=2)
    eed("diffuse", "src", "many", "--steps", "5,6", "--preset", "strong", status=2)
    eed("diffuse", "src", "dst", "--steps", "3,70", status=2)


def test_shards_must_agree_on_what_the_photographs_are(eed):
    trees.flat("src")
    eed(*RUN, "--shard", "0/2")
    eed(*RUN, "--shard", "1/2", "--keep", "000.png", status=2)


def test_umask_and_links(eed):
    trees.gta5("src")
    Path("src", LABEL).chmod(0o400)
    before = os.umask(0o027)
    try:
        eed(*RUN)
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in Path("dst").rglob("*") if path.is_file()} == {
        0o640
    }
    eed("diffuse", "src", "linked", "--steps", 3, "--link", "symbolic")
    assert Path("linked", LABEL).readlink() == Path("src", LABEL).resolve()
    assert not Path("linked", PHOTO).is_symlink()


NAMES = [
    "a b",
    "[x]",
    "c,d",
    "new\nline",
    "-dash",
    "猫",
    os.fsdecode(b"caf\xe9"),
    "\x1b[31m",
    "n" * 251,
]


def test_odd_names(eed):
    for name in NAMES:
        put("src", f"{name[:9]}/{name}.png")
    keys = set(contents("src"))
    listing = b"\0".join(os.fsencode(f"src/{key}") for key in keys)
    assert records(eed(*RUN, "--files-from", "-", "--json", input=listing))[0].keys() == keys
    assert contents("dst").keys() == keys
    assert not redone(eed, *RUN)
    for key in keys:
        Path("dst", key).unlink()
    printed = eed("verify", "dst", status=1).out
    assert "\x1b" not in printed
    assert len(printed.splitlines()) == len(NAMES) + 1


@pytest.mark.parametrize(
    "form",
    [
        "{}\n",
        "src/{}",
        "./src/{}\0",
        "\ufeff{}\r\n\r\n",
        "\n {} \n\n",
        "src\nsrc/{}\nsrc/labels/00000.png",
    ],
)
def test_files_from(eed, form):
    trees.gta5("src")
    eed(*RUN, "--files-from", "-", input=form.format(PHOTO).encode())
    assert contents("dst").keys() == {PHOTO, LABEL, "labels/00000.png"}
    assert contents("dst/labels") == contents("src/labels")
    assert "--files-from" in eed("verify", "dst").out
    assert "typo.png" in eed(*RUN, "--files-from", "-", input="typo.png", status=2).err


def test_one_image(eed, made):
    for _ in range(2):
        eed("diffuse", f"src/{PHOTO}", "one.png", "--steps", 3)
    assert Path("one.png").read_bytes() == made[PHOTO]
    eed("diffuse", f"src/{PHOTO}", "one.tif", "--steps", 3)
    assert np.array_equal(trees.pixels("one.tif"), trees.pixels("one.png"))
    eed("diffuse", f"src/{PHOTO}", "folder", "--steps", "3,4")
    assert Path("folder/3/00000.png").read_bytes() == made[PHOTO]
    source = contents("src")
    for destination in (f"src/{PHOTO}", "src/images", "src/images/00001.png", "one.txt"):
        eed("diffuse", f"src/{PHOTO}", destination, "--steps", 3, status=2)
    assert contents("src") == source


def test_odd_names_of_src_and_dst(eed):
    source, destination = os.fsdecode(b"-s\xff[a]"), os.fsdecode(b"-d\xfe[b]")
    trees.gta5(source)
    for _ in range(2):
        eed("diffuse", "--steps", 1, "--", source, destination)
    assert "Checked against" in eed("verify", "--", destination).out
