"""From the flags of `eed train` to a run."""

import math
import os
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from eedcli import presets
from eedcli.cli.console import Progress, counted, duration, printable, say, show
from eedcli.data.discovery.selection import Selection
from eedcli.data.labels.classes import chosen_classes
from eedcli.errors import UsageError
from eedcli.learning.course import Course, train
from eedcli.learning.labelled import Reading, Source
from eedcli.learning.world import World, join
from eedcli.settings import Training


def reading_from(flags: dict[str, Any]) -> Reading:
    selection = Selection.of(flags.pop("layout"), flags.pop("images"), flags.pop("keep"))
    rest = {name: flags.pop(name) for name in ("white_level", "split", "skip_bad") if name in flags}
    return Reading(selection, **rest)


def _weighted(text: str) -> tuple[Path, float | None]:
    path, _, weight = text.rpartition("=")
    if os.path.exists(text) or not path:
        return Path(text), None
    with suppress(ValueError):
        if 0 < float(weight) < math.inf:
            return Path(path), float(weight)
    raise UsageError(f"{text} is neither a folder nor DATA=WEIGHT with a weight above 0.")


def supervised_course(kind: str, flags: dict[str, Any]) -> Course:
    """Takes its own flags out of `flags`."""
    from eedcli.learning.supervised import Recipe, SupervisedCourse

    data, reading = list(map(_weighted, flags.pop("data"))), reading_from(flags)
    if len({weight is None for _, weight in data}) > 1:
        raise UsageError("Give every DATA a weight, or none.")
    own = {name: flags.pop(name) for name in ("model", "pretrained", "texturize")}
    recipe = Recipe(classes=chosen_classes(flags.pop("classes")), **own)
    mix = [(Source(path, reading), weight or 1) for path, weight in data]
    course = SupervisedCourse(kind, mix, recipe)
    for each in course.sets if not flags["quiet"] else ():
        skipped = f", {each.skipped:,} skipped" if each.skipped else ""
        classes = f"{len(course.classes.names)} classes"
        say(
            printable(
                f"{each.name}: {counted(len(each), 'sample')} of {each.split}{skipped}, {classes}"
            )
        )
    return course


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
    losses: list[float] = []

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
