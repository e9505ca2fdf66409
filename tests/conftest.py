import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

# Before numpy and torch load: the tests run side by side, a core each.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["HF_HUB_OFFLINE"] = "1"

import trees
from click.testing import CliRunner
from hypothesis import settings

from eedcli.cli.main import eed as command
from eedcli.errors import EedError

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

EED = [sys.executable, "-m", "eedcli"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return list(map(json.loads, self.out.splitlines()))


@pytest.fixture
def eed(tmp_path, monkeypatch):
    """Runs a command in this process, in `tmp_path`, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(command, list(map(str, arguments)), input=input)
        outcome = Outcome(result.exit_code, result.stdout, result.stderr)
        if isinstance(result.exception, EedError):
            outcome.status = result.exception.exit_status
            outcome.err += str(result.exception)
        elif result.exception and not isinstance(result.exception, SystemExit):
            raise result.exception
        assert status in (None, outcome.status), outcome
        return outcome

    return run


@pytest.fixture
def inspected(eed):
    return lambda *arguments: eed("inspect", *arguments or ["src"], "--json").records[0]


@pytest.fixture
def changed(eed):
    """The files that a diffusion changes."""

    def diffuse(source="src", *flags):
        eed("diffuse", source, "dst", "--steps", 5, *flags)
        before, after = trees.contents(source), trees.contents("dst")
        assert before.keys() == after.keys()
        return {key for key in before if before[key] != after[key]}

    return diffuse


@pytest.fixture
def crops(eed):
    """The split, class and box of every object, as `crop-classes` finds them."""

    def cut(source="src", *flags):
        shutil.rmtree("crops", ignore_errors=True)
        eed("crop-classes", source, "crops", "--min-size", 1, *flags)
        with open("crops/index.csv", newline="") as file:
            rows = list(csv.reader(file))[1:]
        return sorted((split, name, tuple(map(int, box))) for _, _, split, name, *box in rows)

    return cut


def start(*arguments, **options):
    """The command as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*EED, *map(str, arguments)], **(pipes | options))


@pytest.fixture(scope="session")
def adain(tmp_path_factory):
    """Flags for an untrained VGG16 and a decoder trained for it, since tests have no network."""
    import torch
    from safetensors.torch import save_file

    from eedcli.methods.adain.networks import Vgg16

    root = tmp_path_factory.mktemp("adain")
    torch.manual_seed(0)
    encoder = Vgg16()
    for parameter in (p for p in encoder.parameters() if p.ndim > 1):
        torch.nn.init.kaiming_normal_(parameter)
    save_file(encoder.state_dict(), root / "vgg16.safetensors")
    flags = ["--encoder", root / "vgg16.safetensors"]
    arguments = ["train", "adain", trees.flat(root / "styles"), *flags, "--out", root / "run"]
    short = ["--iterations", 1, "--size", 32, "--batch-size", 1, "--learning-rate", 1e-6]
    result = CliRunner().invoke(command, list(map(str, arguments + short)), catch_exceptions=False)
    assert result.exit_code == 0
    return [*flags, "--weights", root / "run"]
