from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eedcli import presets
from eedcli.errors import UsageError
from eedcli.operations import operation_named
from eedcli.settings import Diffusion, Training

CLEAN = "kappa: 1/20\nsigma: 1e0\nsteps: [10, 20]\n"


def load(tmp_path, text):
    path = tmp_path / "own.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return presets.load(Diffusion, path)


def test_the_papers_presets():
    mild, strong = presets.load(Diffusion, "P_mild"), presets.load(Diffusion, "P_strong")
    assert (mild.kappa, mild.kernel_size, mild.sigma, mild.steps) == (1 / 15, 5, 5**0.5, (5792,))
    assert (strong.kappa, strong.kernel_size, strong.sigma, strong.solver) == (0.1, 9, 3, "fast")


@pytest.mark.parametrize("name", presets.shipped())
def test_printed_preset_loads_as_the_same(eed, name):
    Path("copy.yaml").write_text(eed("presets", name).out)
    command = presets.read(Path("copy.yaml"))["command"]
    kind = Training if command == "train" else operation_named(command).settings_type
    assert presets.load(kind, "copy.yaml") == presets.load(kind, name)
    assert name in eed("presets").out


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.encode("utf-16"),
        "kappa: '1 / 20'\nsigma: 1\nsteps: 20,10\n",
        "kappa: 5e-2\nsigma: 1.\nsteps: [010, 20]\n",
    ],
)
def test_as_people_save_it(tmp_path, text):
    assert load(tmp_path, text) == presets.load(Diffusion, kappa=0.05, sigma=1, steps=[10, 20])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kapa: 1", "unknown key 'kapa'"),
        ("kappa: 1\nkappa: 2", "line 2 repeats"),
        ("kappa: .nan", "finite"),
        ("kappa: 1/0", "number"),
        ("kappa: 0,1", "number"),
        ("kappa: 1:15", "number"),
        ("kappa: yes", "number"),
        ("kappa: 0", "greater than"),
        ("kernel_size: 4", "odd"),
        ("tau: 0.26", "unstable"),
        ("alpha: 0.6", "unstable"),
        ("steps: 1.5", "integer"),
        ("steps: 1,024", "digit groups"),
        ("steps: []", "at least one"),
        ("version: 2", "version 2"),
        ("command: shuffle", "eed shuffle"),
        ("- 1", "key: value"),
        ("", "key: value"),
        ("a: [", "line"),
        ("a: &x [1]\nb: *x", "aliases"),
        ("steps: " + "[" * 5000, "nest"),
        ("#" * 70_000, "bytes"),
        (b"description: \xe9", "UTF-8"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=rf"own\.yaml.*{message}"):
        load(tmp_path, text)


PIECES = [*Diffusion.model_fields, ": ", "<<", *"\n[]{}1-.?~,'="]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_text_gives_a_traceback(tmp_path_factory, pieces):
    try:
        assert isinstance(load(tmp_path_factory.mktemp("p"), "".join(pieces)), Diffusion)
    except UsageError as error:
        assert "own.yaml" in str(error)
