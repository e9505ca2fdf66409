"""What a node's crash may take, and what is on disk before anything vouches for it."""

import errno
import json
import os
import shutil
import stat
from pathlib import Path

import pytest
import trees
from trees import contents

from eedcli import files
from eedcli.pipeline import worker
from eedcli.pipeline.journal import Journal

RUN = ("diffuse", "src", "dst", "--steps", 3)
PHOTO = "images/00000.png"


class Disk:
    """Knows the bytes of each file and the names in each folder as they were last synced."""

    def __init__(self, monkeypatch):
        self.synced = {}
        monkeypatch.setattr(os, "fsync", self.fsync)

    def fsync(self, descriptor):
        status = os.fstat(descriptor)
        self.synced[status.st_ino] = (
            set(os.listdir(descriptor))
            if stat.S_ISDIR(status.st_mode)
            else os.pread(descriptor, status.st_size, 0)
        )

    def holds(self, path):
        named = (own.name in self.synced.get(own.parent.stat().st_ino, ()) for own in _way(path))
        return all(named) and self.synced.get(path.stat().st_ino) == path.read_bytes()

    def crash(self):
        """The worst case: journals keep every line, and whatever else was not synced is zeros."""
        for path in filter(Path.is_file, Path("dst").rglob("*")):
            if not (path.name.startswith(".eed-journal") or self.holds(path)):
                path.write_bytes(bytes(path.stat().st_size))


def _way(path):
    return path, *path.parents[:-1]


@pytest.fixture
def disk(eed, monkeypatch):
    trees.gta5("src")
    return Disk(monkeypatch)


def refuse_sync(monkeypatch, number, refused):
    fsync = os.fsync

    def failing(descriptor):
        if refused(os.fstat(descriptor)):
            raise OSError(number, os.strerror(number))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)


@pytest.mark.parametrize("replace", [True, False])
def test_a_record_is_on_disk_before_it_has_its_name(disk, monkeypatch, replace):
    name = "replace" if replace else "link"
    move, seen = getattr(os, name), []
    monkeypatch.setattr(os, name, lambda *own: seen.extend(disk.synced.values()) or move(*own))
    files.write_whole(Path("record"), b"whole", replace=replace)
    assert seen == [b"whole"]
    assert disk.holds(Path("record"))


@pytest.mark.parametrize("command", [RUN, ("crop-classes", "city", "dst", "--min-size", 1)])
def test_outputs_are_on_disk_before_their_lines(eed, disk, monkeypatch, command):
    trees.cityscapes("city")
    write, held = Journal._write, {}

    def checked(journal, entries):
        held.update({o.key: disk.holds(Path("dst", o.key)) for e in entries for o in e.outputs})
        write(journal, entries)

    monkeypatch.setattr(Journal, "_write", checked)
    monkeypatch.setattr(worker, "_BACKLOG", 3)
    eed(*command)
    assert held == dict.fromkeys(contents("dst"), True)
    assert all(map(disk.holds, Path("dst").glob(".eed*")))


@pytest.mark.parametrize("is_repair", [False, True])
def test_after_a_crash_a_rerun_is_enough(eed, disk, monkeypatch, is_repair):
    if is_repair:  # The first run's line vouches for the name while it is being made again.
        eed(*RUN)
        del disk.synced[Path("dst", PHOTO).stat().st_ino]  # The number is given out again.
        Path("dst", PHOTO).unlink()

    def die(journal):
        raise OSError(errno.EIO, "crashed")

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "commit", die)
        patch.setattr(worker, "_COMMIT_SECONDS", None)
        eed(*RUN, status=1)
    for folder in filter(Path.is_dir, Path().rglob("*")):  # Names may reach the disk by themselves.
        files.sync(folder)
    disk.crash()
    assert any(Path("dst", PHOTO).read_bytes()) == is_repair
    eed(*RUN)
    eed("verify", "dst")


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EIO])
def test_a_failed_sync_ends_the_run_and_vouches_for_nothing(eed, disk, monkeypatch, number):
    photo = Path("dst", PHOTO)
    with monkeypatch.context() as patch:
        refuse_sync(patch, number, lambda s: photo.exists() and os.path.samestat(s, photo.stat()))
        outcome = eed(*RUN, "--json", status=1)
    assert f"Cannot write to dst: {os.strerror(number).lower()}" in outcome.err
    assert PHOTO not in outcome.out
    assert PHOTO not in Journal(Path("dst")).entries
    disk.crash()
    eed(*RUN)
    eed("verify", "dst")


def test_a_file_system_that_cannot_sync_folders(eed, disk, monkeypatch):
    refuse_sync(monkeypatch, errno.EINVAL, lambda status: stat.S_ISDIR(status.st_mode))
    eed(*RUN)
    eed("verify", "dst")


def test_macos_flushes_its_drive(disk, monkeypatch):
    calls = []
    monkeypatch.setattr(files.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(files.fcntl, "fcntl", lambda _, command: calls.append(command))
    files.sync("src", flush_drive=False)
    files.sync("src")
    assert calls == [51]


@pytest.mark.parametrize("damage", [b"", bytes(50), b"{}", b"[]", b'{"roles": [], "unused": []}'])
def test_damaged_records_are_named(eed, disk, damage):
    eed(*RUN)
    Path("dst/.eed-plan-all.json").write_bytes(damage)
    for command in (("verify", "dst"), ("texturize", "dst", "next")):
        assert ".eed-plan-all.json is damaged. Run" in eed(*command, status=2).err
    eed(*RUN)
    eed("verify", "dst")
    shutil.copytree("dst", "other")
    Path("dst/.eed-manifest.json").write_bytes(damage)
    for command in (RUN, ("verify", "dst"), ("texturize", "dst", "next")):
        assert ".eed-manifest.json is damaged" in eed(*command, status=2).err
    path = Path("other/.eed-manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"lineage": [{}]}))
    assert ".eed-manifest.json is damaged" in eed("verify", "other", status=2).err
