"""Weights that are damaged, or ruin every picture, are refused by name before any work."""

import json
from pathlib import Path

import numpy as np
import pytest
import trees
from safetensors.numpy import save_file

from eedcli import transforms
from eedcli.errors import UsageError
from eedcli.weights.files import NAME, SHIPPED, read_weights

BAD = "bad.safetensors"


@pytest.fixture(params=["stylize", "texturize"])
def command(request):
    return request.param


@pytest.fixture
def good(command, adain):
    if command == "stylize":
        return read_weights(adain[3] / NAME, "adain")
    return read_weights(SHIPPED / "texture.safetensors", "texture")


@pytest.fixture
def refusal(eed, command, adain):
    """The message for BAD, which is the same from the command and the transform."""
    own = {"styles": "src", "encoder": str(adain[1])} if command == "stylize" else {}
    flags = [word for name, value in own.items() for word in (f"--{name}", value)]
    trees.flat("src", 1)

    def refuse():
        with pytest.raises(UsageError, match=BAD) as caught:
            getattr(transforms, command.title())(weights=BAD, **own)
        message = str(caught.value)
        assert message in eed(command, "src", "dst", "--weights", BAD, *flags, status=2).err
        assert not Path("dst").exists()
        return message

    return refuse


def save(arrays, description):
    text = description if isinstance(description, str) else json.dumps(description)
    save_file(arrays, BAD, {"eed": text})


@pytest.mark.parametrize(("factor", "cause"), [(0, "flat"), (np.nan, "not finite")])
def test_weights_that_ruin_pictures(good, refusal, factor, cause):
    save({key: array * factor for key, array in good[0].items()}, good[1])
    assert cause in refusal()


def test_damaged_weights(good, refusal):
    arrays, description = good
    save(arrays, description)
    for data in (Path(BAD).read_bytes()[:-9], b""):
        Path(BAD).write_bytes(data)
        assert "damaged" in refusal()
    last = max(arrays)
    for damaged in (
        (arrays, "{"),
        (arrays, "3"),
        (arrays, {"kind": description["kind"]}),
        ({}, description),
        ({key: array for key, array in arrays.items() if key != last}, description),
        (arrays | {last: np.zeros(2, np.float32)}, description),
    ):
        save(*damaged)
        assert "damaged" in refusal()
