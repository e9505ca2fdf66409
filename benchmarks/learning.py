"""Training and evaluation, against a bare torch loop with its data in memory: images a second"""

import time
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from benchmarks.tools import Rows, photo, street, timed
from eedcli import presets
from eedcli.learning.course import train
from eedcli.learning.labelled import Reading, Source
from eedcli.learning.optimizers import make_optimizer
from eedcli.learning.scoring import Questions, Scoring
from eedcli.learning.subjects import open_subject
from eedcli.learning.supervised import Recipe, SupervisedCourse
from eedcli.learning.world import World, join
from eedcli.settings import Training

# Kind, model, size, batch size, steps.
CASES = [
    ("classify", "resnet34", 224, 16, 14),
    ("classify", "mini", 96, 64, 16),
    ("segment", "deeplabv3plus", 256, 4, 10),
    ("segment", "mini", 160, 8, 30),
    ("detect", "faster-rcnn-resnet50-fpn", 128, 1, 12),
]
_runs = count()


def datasets() -> dict[str, str]:
    box = "<bndbox><xmin>9</xmin><ymin>9</ymin><xmax>200</xmax><ymax>150</ymax></bndbox>"
    for folder in ("folders/0", "folders/1", "boxes/images", "boxes/annotations"):
        Path(folder).mkdir(parents=True)
    for i in range(64):
        Image.fromarray(photo(320, 240, i)).save(f"folders/{i % 2}/{i}.jpg")
    for i in range(2):
        Image.fromarray(photo(320, 240, i)).save(f"boxes/images/{i}.jpg")
        Path(f"boxes/annotations/{i}.xml").write_text(
            f"<a><object><name>x</name>{box}</object></a>"
        )
    return {"classify": "folders", "segment": street("street", (480, 360), 12), "detect": "boxes"}


def training_rates(
    course: SupervisedCourse, training: Training, world: World
) -> tuple[float, float, str]:
    """A bare step follows each of ours, so that both meet the same machine."""
    lesson, rng = course.lesson(training), np.random.default_rng(0)
    model: Any = lesson.model
    model.to(world.device, memory_format=torch.channels_last)
    optimizer = make_optimizer(model, training)
    batch = lesson.collate(
        [lesson.example(i % lesson.size, rng) for i in range(training.batch_size)]
    )
    marks = []

    def bare_step(*progress: object) -> None:
        started = time.perf_counter()
        with world.autocast(training.precision):
            loss = lesson.loss(model, batch, world.device)
        loss.backward()
        optimizer.step()
        model.zero_grad()
        loss.item()
        marks.append((started, time.perf_counter()))

    out = f"run{next(_runs)}"
    train(course, training, 0, Path(out), world, bare_step)
    starts, ends = np.transpose(marks)
    ours, bare = np.mean(starts[2:] - ends[1:-1]), np.mean((ends - starts)[2:])
    return training.batch_size / ours, training.batch_size / bare, out


def evaluation_rates(scoring: Scoring, world: World) -> tuple[float, float]:
    assert scoring.subject.load
    model: Any = scoring.subject.load().eval()
    model.to(world.device, memory_format=torch.channels_last)
    scoring.subject.load = lambda: model
    batches: list[Any] = [
        scoring.task.inputs(
            scoring.task.collate(list(map(scoring.example, batch)))[0], world.device
        )
        for batch in scoring.batches(world)
    ]

    @torch.no_grad()
    def bare() -> None:
        for batch in batches:
            scoring.task.predict(model, batch)

    ours, plain = timed(lambda: scoring.run(world, lambda share: None), bare)
    return len(scoring.data) / ours, len(scoring.data) / plain


def rows() -> Rows:
    yield "Model", "Training", "Bare", "Share", "Evaluation", "Bare", "Share"
    folders = datasets()
    with join() as world:
        for kind, model, size, batch_size, steps in CASES:
            sizes = {"size": size, "batch_size": batch_size, "iterations": steps}
            # Whichever loop met a new image size first would pay for preparing its kernels.
            scale = (1, 1) if kind == "detect" else None
            training = presets.load(Training, kind, learning_rate=1e-5, scale=scale, **sizes)
            source = Source(Path(folders[kind]), Reading(split="all"))
            course = SupervisedCourse(kind, [(source, 1)], Recipe(model))
            *trained, out = training_rates(course, training, world)
            evaluated = evaluation_rates(Scoring(open_subject(out), source, Questions()), world)
            cells = (
                (f"{a:.4g}", f"{b:.4g}", f"{100 * a / b:.0f} %") for a, b in (trained, evaluated)
            )
            yield f"{kind}, {model}, {size} px", *(text for three in cells for text in three)
