"""From the flags of `eed train` to a run."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from eedcli import presets
from eedcli.cli.console import Progress, duration, show
from eedcli.errors import UsageError
from eedcli.learning.course import Course, train
from eedcli.learning.world import World, join
from eedcli.settings import Training


def run_training(
    course: Course,
    out: Path,
    preset: str | None,
    shard: str | None,
    device: str,
    workers: int | None,
    seed: int,
    quiet: bool,
    **overrides: Any,
) -> None:
    if overrides["epochs"] and overrides["iterations"]:
        raise UsageError("Give --epochs or --iterations, not both.")
    training = presets.load(Training, preset, course.kind, **overrides)
    with join(device, workers, shard) as world:
        train_and_report(course, training, seed, out, world, quiet=quiet or not world.leads)


def train_and_report(
    course: Course, training: Training, seed: int, out: Path, world: World, *, quiet: bool
) -> None:
    started = time.monotonic()
    losses = []

    def progress(done: int, steps: int, loss: float) -> None:
        if not losses:
            bar.started, bar.done_before = time.monotonic(), done
        losses.append(loss)
        bar.update(done, steps, f"loss {loss:.4g}")

    with closing(Progress("steps", quiet=quiet)) as bar:
        trained = train(course, training, seed, out, world, progress)
    if not quiet:
        last = f", last loss {losses[-1]:.4g}" if losses else ""
        took = f"trained in {duration(time.monotonic() - started)}{last}"
        show(f"{out}: {took if trained else 'already trained'}.")
