"""A training run on disk: `run.json`, a checkpoint until it ends, then weights, log and curve."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eedcli import __version__
from eedcli.errors import UsageError, differences
from eedcli.files import PART_PREFIX, reading_record, require_own, write_record, write_whole
from eedcli.weights import files as weights

_RECORD = "run.json"

LogRow = tuple[int, float, float, float]
"""Step, epoch, mean loss since the row before, learning rate."""


class RunFolder:
    def __init__(self, path: Path, description: dict[str, Any]) -> None:
        """`description` is everything that decides the weights."""
        self.path = path
        self.description = json.loads(json.dumps(description))
        self._checkpoint = path / "checkpoint.pt"

    @property
    def finished(self) -> bool:
        return (self.path / weights.NAME).exists()

    def check(self) -> None:
        require_own(self.path, _RECORD, "run")
        if not (self.path / _RECORD).exists():
            return
        with reading_record(self.path / _RECORD, "Choose another --out.") as record:
            changed = differences(record["run"], self.description)
        if changed:
            raise UsageError(f"{self.path} holds another run ({changed}). Choose another --out.")

    def claim(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_record(
            self.path / _RECORD, {"eed": __version__, "run": self.description}, replace=False
        )
        self.check()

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
