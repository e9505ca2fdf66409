"""A training run on disk: `run.json`, a checkpoint until it ends, then weights, log and curve."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eedcli import __version__
from eedcli.errors import UsageError, differences
from eedcli.files import (
    PART_PREFIX,
    VERSION,
    check_version,
    reading_record,
    require_own,
    write_record,
    write_whole,
)
from eedcli.learning.identity import SampleIds
from eedcli.weights import files as weights

_RECORD, _SAMPLES = "run.json", "samples.npz"
_OTHER_DATA = "its data have other photographs, labels, splits, shares or white levels"

LogRow = tuple[int, float, float, float]
"""Step, epoch, mean loss since the row before, learning rate."""


def decisive(run: dict[str, Any]) -> dict[str, Any]:
    """Names and sizes stand for the data only in runs that do not know its content."""
    return {key: value for key, value in run.items() if key != "data" or "content" not in run}


def read_samples(folder: Path, run: dict[str, Any]) -> SampleIds | None:
    """Those that a run has learned from, unless the folder has no such record of that run."""
    if "content" not in run or not (path := folder / _SAMPLES).exists():
        return None
    try:
        with np.load(path) as stored:
            check_version(stored, path)
            return stored["ids"] if stored["content"] == run["content"] else None
    except UsageError:
        raise
    except Exception:  # numpy and zipfile have no common error.
        raise UsageError(f"{path} is damaged. Delete it, and run the training again.") from None


class RunFolder:
    def __init__(self, path: Path, description: dict[str, Any]) -> None:
        """`description` is everything that decides the weights."""
        self.path = path
        self.description = json.loads(json.dumps(description))
        self._checkpoint = path / "checkpoint.pt"

    @property
    def finished(self) -> bool:
        return self._weights_description() is not None

    def _weights_description(self) -> dict[str, Any] | None:
        if not (path := self.path / weights.NAME).exists():
            return None
        try:
            return weights.read_description(path, self.description["kind"])
        except UsageError as error:
            raise UsageError(f"{error} To train anew, delete that file.") from None

    def check(self) -> None:
        """Only in what `description` says, which need not be all."""
        require_own(self.path, _RECORD, "run")
        if not (self.path / _RECORD).exists():
            return
        with reading_record(self.path / _RECORD, f"Delete {self.path}.") as record:
            self._require_same(stored := dict(record["run"]))
        if trained := self._weights_description():
            self._require_same(trained)
        if "content" not in stored:  # Nothing is known of the labels that it began with.
            self.description.pop("content", None)

    def _require_same(self, stored: dict[str, Any]) -> None:
        keys = decisive(stored).keys() & self.description.keys()
        found, wanted = ({k: own[k] for k in sorted(keys)} for own in (stored, self.description))
        other_data = [found.pop(key) != wanted.pop(key) for key in keys & {"content", "data"}]
        if changed := differences(found, wanted) or _OTHER_DATA * any(other_data):
            raise UsageError(
                f"{self.path} holds another run ({changed}). Delete it, or choose another --out."
            )

    def claim(self, samples: SampleIds | None) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        record = {"eed": __version__, "run": self.description}
        write_record(self.path / _RECORD, record, replace=False)
        self.check()
        self.keep_samples(samples)

    def keep_samples(self, samples: SampleIds | None) -> None:
        is_known = samples is not None and "content" in self.description
        if is_known and not (self.path / _SAMPLES).exists():
            file = io.BytesIO()
            np.savez(
                file, version=VERSION, content=self.description["content"], ids=np.asarray(samples)
            )
            write_whole(self.path / _SAMPLES, file.getvalue())

    def load_checkpoint(self) -> dict[str, Any] | None:
        if not self._checkpoint.exists():
            return None
        try:
            return dict(torch.load(self._checkpoint, map_location="cpu", weights_only=True))
        except Exception:  # Unpickling raises anything.
            raise UsageError(f"{self._checkpoint} is damaged. Delete it to start over.") from None

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        file = io.BytesIO()
        torch.save(state, file)
        write_whole(self._checkpoint, file.getvalue())
        self._write_log(state["log"])

    def finish(self, arrays: weights.Arrays, log: list[LogRow]) -> None:
        self._write_log(log)
        self._plot(log)
        weights.write_weights(self.path / weights.NAME, arrays, self.description)
        self.tidy()

    def tidy(self) -> None:
        for leftover in (self._checkpoint, *self.path.glob(f"{PART_PREFIX}*")):
            leftover.unlink(missing_ok=True)

    def _write_log(self, log: list[LogRow]) -> None:
        rows = (f"{step},{epoch:.3f},{loss:.6g},{rate:.6g}\n" for step, epoch, loss, rate in log)
        text = "step,epoch,loss,learning_rate\n" + "".join(rows)
        write_whole(self.path / "log.csv", text.encode())

    def _plot(self, log: list[LogRow]) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4.5))
        axes = figure.subplots(subplot_kw={"xlabel": "step", "ylabel": "loss"})
        steps, _, losses, _ = np.transpose(log)
        axes.plot(steps, losses, marker="." if len(log) < 50 else None)
        axes.set_ylim(
            0, min(losses.max() * 1.05, np.median(losses) * 5) or 1
        )  # The start is steep.
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=120)
        write_whole(self.path / "loss.png", file.getvalue())
