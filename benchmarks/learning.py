"""Training and evaluation, against a bare torch loop with its data in memory: images a second"""

import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from PIL import Image

from benchmarks.tools import Rows, photo, street, timed
from eedcli import presets
from eedcli.learning.data import DataFolder, DataOptions
from eedcli.learning.evaluation.evaluation import Evaluation, EvaluationOptions
from eedcli.learning.evaluation.matrix import run_evaluations
from eedcli.learning.evaluation.models import open_model
from eedcli.learning.processes import Processes, join
from eedcli.learning.training.job import train
from eedcli.learning.training.optimizers import make_optimizer
from eedcli.learning.training.supervised import ModelOptions, SupervisedJob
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
            f"<annotation><object><name>x</name>{box}</object></annotation>"
        )
    return {"classify": "folders", "segment": street("street", (480, 360), 12), "detect": "boxes"}


def training_rates(
    job: SupervisedJob, training: Training, processes: Processes
) -> tuple[float, float, str]:
    """A bare step follows each of ours, so that both meet the same machine."""
    module, rng = job.build(training), np.random.default_rng(0)
    model: Any = module.model
    model.to(processes.device, memory_format=torch.channels_last)
    optimizer = make_optimizer(model, training)
    batch = module.collate(
        [module.example(i % module.size, rng) for i in range(training.batch_size)]
    )
    marks = []

    def bare_step(*progress: object) -> None:
        started = time.perf_counter()
        with processes.autocast(training.precision):
            loss = module.loss(model, batch, processes.device)
        loss.backward()
        optimizer.step()
        model.zero_grad()
        loss.item()
        marks.append((started, time.perf_counter()))

    observer: Any = SimpleNamespace(
        begin=lambda: None, step=bare_step, end=lambda out, trained: None
    )
    out = f"run{next(_runs)}"
    train(job, training, 0, Path(out), processes, observer)
    starts, ends = np.transpose(marks)
    ours, bare = np.mean(starts[2:] - ends[1:-1]), np.mean((ends - starts)[2:])
    return training.batch_size / ours, training.batch_size / bare, out


def evaluation_rates(run: str, folder: DataFolder, processes: Processes) -> tuple[float, float]:
    model = open_model(run)
    first = Evaluation(model, folder, EvaluationOptions())
    task, fit, network = first.task, first.preprocessing, model.take_network(processes.device)
    assert network
    examples = [first.data.read(index, first.classes) for index in range(len(first.data))]
    examples = [(fit(image) if fit else image, truth) for image, truth in examples]
    step = task.evaluation_batch(processes.device)
    batches = [
        task.inputs(task.collate(examples[start : start + step])[0], processes.device)
        for start in range(0, len(examples), step)
    ]

    def whole() -> None:
        model.load = lambda: network
        evaluation = Evaluation(model, folder, EvaluationOptions())
        list(run_evaluations([evaluation], processes, lambda share, total: None))

    @torch.no_grad()
    def bare() -> None:
        for batch in batches:
            task.predict(network, batch)

    ours, plain = timed(whole, bare)
    return len(examples) / ours, len(examples) / plain


def rows() -> Rows:
    yield "Model", "Training", "Bare", "Share", "Evaluation", "Bare", "Share"
    folders = datasets()
    with join() as processes:
        for kind, model, size, batch_size, steps in CASES:
            sizes = {"size": size, "batch_size": batch_size, "iterations": steps}
            # Whichever loop met a new image size first would pay for preparing its kernels.
            scale = (1, 1) if kind == "detect" else None
            training = presets.load(Training, kind, learning_rate=1e-5, scale=scale, **sizes)
            source = DataFolder(Path(folders[kind]), DataOptions(split="all"))
            job = SupervisedJob(kind, [(source, 1)], ModelOptions(model))
            *trained, out = training_rates(job, training, processes)
            evaluated = evaluation_rates(out, source, processes)
            cells = (
                (f"{a:.4g}", f"{b:.4g}", f"{100 * a / b:.0f} %") for a, b in (trained, evaluated)
            )
            yield f"{kind}, {model}, {size} px", *(text for three in cells for text in three)
