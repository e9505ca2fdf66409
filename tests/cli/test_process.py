"""The command as a process: signals, kills, pipes and unfriendly machines."""

import io
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import trees
from conftest import EED, start
from PIL import Image
from trees import contents

import eedcli
from eedcli.cli import console

RUN = ("diffuse", "src", "dst", "--steps", 2000)


def finished(folder="dst"):
    return len(list(Path(folder).glob("*.png")))


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def unbroken(eed):
    trees.flat("src", 60)
    eed("diffuse", "src", "unbroken", *RUN[3:])
    return contents("unbroken")


def test_killed_at_random_and_resumed_with_other_shards(eed, unbroken):
    rng = random.Random(0)
    for _ in range(5):
        count, goal = rng.randint(1, 3), finished() + rng.randint(1, 6)
        processes = [start(*RUN, "--shard", f"{i}/{count}") for i in range(count)]
        wait_until(lambda goal=goal: finished() >= goal, processes[0])
        time.sleep(rng.random() / 100)
        for process in processes:
            process.kill()
            process.communicate()
        assert all(data == unbroken[key] for key, data in contents("dst").items() if key[0] != ".")
    Path("dst/.eed-part-00000000-left").write_bytes(b"half")
    eed(*RUN)
    assert contents("dst") == unbroken
    eed("verify", "dst")


def test_identical_commands_at_once(eed, unbroken):
    processes = [start(*RUN) for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    assert contents("dst") == unbroken
    eed("verify", "dst")


def test_of_rival_settings_at_once_one_wins(eed):
    trees.flat("src", 4)
    processes = [start("diffuse", "src", "dst", "--steps", steps) for steps in (2, 3)]
    assert sorted((process.communicate(), process.returncode)[1] for process in processes) == [0, 2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_signals_stop_in_the_middle_of_a_large_image(eed, number):
    trees.flat("src", 1, side=8)
    trees.put("src", "large.png", np.tile(trees.photo(), (16, 16, 1)))
    process = start("diffuse", "src", "dst", "--steps", 20_000, "--solver", "exact")
    wait_until(
        lambda: b"000.png" in b"".join(p.read_bytes() for p in Path("dst").glob(".eed-j*")), process
    )
    process.send_signal(number)
    _, errors = process.communicate(timeout=30)  # The image would take minutes.
    assert process.returncode == 128 + number
    assert b"same command again" in errors
    assert list(contents("dst")) == ["000.png"]


def test_a_disk_that_takes_no_more_stops_the_run_with_one_message(eed, unbroken):
    process = start(
        *RUN, "-q", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    )
    _, errors = process.communicate()
    assert (process.returncode, errors.count(b"\n")) == (1, 1)
    assert b"Cannot write to dst" in errors
    assert contents("dst").items() <= unbroken.items()
    eed(*RUN)
    assert contents("dst") == unbroken


def test_without_a_place_for_the_cache(eed):
    trees.put(".", "grey.png", trees.photo()[..., 0])
    process = start(
        "diffuse", "grey.png", "out.png", "-q", env=os.environ | {"XDG_CACHE_HOME": "/proc/none"}
    )
    assert process.communicate() == (b"", b"")
    assert np.array_equal(trees.pixels("out.png"), eedcli.diffuse(trees.pixels("grey.png")))


def test_standard_streams(eed):
    process = start("diffuse", "-", "-", "--steps", 5, stdin=subprocess.PIPE)
    output, errors = process.communicate(trees.put(".", "a.png").read_bytes())
    assert np.array_equal(
        Image.open(io.BytesIO(output)), eedcli.diffuse(trees.photo("a.png"), steps=5)
    )
    assert not errors


def test_closed_pipe_is_quiet(eed):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(
        "diffuse", trees.flat("src"), "dst", "--steps", 1, "--json", "-q", stdout=writer
    )
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_heavy_libraries_stay_unloaded(eed):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *EED[1:], *map(str, arguments)]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not {"numpy", "pydantic", "yaml"} & imported("--help")
    for name in ("diffuse", "texturize"):
        assert "torch" not in imported(name, trees.flat("src", 1, 8), name, "--device", "cpu")


def test_completion():
    words = {
        "_EED_COMPLETE": "bash_complete",
        "COMP_WORDS": "eed diffuse --preset st",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(EED, env=os.environ | words) == b"plain,strong\n"


def test_log_lines_have_time_rate_and_time_left(capsys):
    bar = console.Progress("photographs", quiet=False)
    bar.started -= 100
    bar.update(25, 100)
    bar.update(26, 100)
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(time.strftime("%Y-"))
    assert line.endswith("25% 25/100 photographs, 0.25 a second, 5 min 0 s left")


def test_tables_keep_names_as_text_and_rows_whole(capsys):
    console.show_table([("[red]a[/] :smile: \x1b", "w " * 200)], ("[b]", "x"))
    header, row = capsys.readouterr().out.splitlines()
    assert header.split() == ["[b]", "x"]
    assert row.split() == ["[red]a[/]", ":smile:", "\\x1b", *"w" * 200]
