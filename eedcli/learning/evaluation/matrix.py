"""Many models on many datasets. A dataset is decoded once for all that fit in memory together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from eedcli.errors import UsageError
from eedcli.learning.data import DataFolder, DataOptions, require_same_labels
from eedcli.learning.evaluation.evaluation import Evaluation, EvaluationOptions
from eedcli.learning.evaluation.model import Model
from eedcli.learning.evaluation.models import open_model
from eedcli.learning.evaluation.results import Cell, Results, Score, ScoredRun, distinct_labels
from eedcli.learning.loading import load_ahead
from eedcli.learning.processes import Processes

HOST_BYTES = 2_000_000_000
"""Of weights that are kept together on a CPU. On a GPU it is a quarter of its free memory."""

Networks = dict[Model, nn.Module | None]
Advance = Callable[[float, int], None]
"""Takes each share of an evaluation as it is done, and their number."""


def evaluate_models(
    names: Sequence[str],
    paths: Sequence[Path],
    data_options: DataOptions,
    options: EvaluationOptions,
    processes: Processes,
    advance: Advance,
) -> Results:
    models = [open_model(name) for name in dict.fromkeys(names)]
    seen = Counter[tuple[str, int | None]]()
    for model in models:  # The same seed again is no further sample of a row.
        seen[key := (model.group, model.seed)] += 1
        model.group += f" {seen[key]}"
    folders = {str(path): DataFolder(path, data_options) for path in paths}
    rows = distinct_labels((model.group, model.label, model.source) for model in models)
    columns = distinct_labels((path, folder.name, path) for path, folder in folders.items())
    cells = {
        Evaluation(model, folder, options): (rows[model.group], columns[path])
        for model in models
        for path, folder in folders.items()
    }
    if len({evaluation.task for evaluation in cells}) > 1:
        raise UsageError("These models do different tasks. Evaluate each kind on its own.")
    require_same_labels({each.data.folder: each.data for each in cells}.values())
    return results_of(cells, dict(run_evaluations(list(cells), processes, advance)))


def results_of(
    cells: Mapping[Evaluation, tuple[str, str]], scores: Mapping[Evaluation, Score]
) -> Results:
    """`cells` gives each evaluation its row and column."""
    results = Results(next(iter(cells)).task.headline)
    for each, cell in cells.items():
        run = ScoredRun(each.model.source, each.model.seed, scores[each], each.conditions)
        results.cells.setdefault(cell, Cell()).runs.append(run)
    results.is_smoke = any(each.model.is_smoke for each in cells)
    columns = {column: each for each, (_, column) in cells.items()}
    if {"shape", "texture"} <= {each.data.folder.cue for each in columns.values()}:
        mixed = {c for each, (_, c) in cells.items() if each.cue != columns[c].cue}
        results.cues = {c: each.cue for c, each in columns.items() if c not in mixed}
    return results


def run_evaluations(
    evaluations: Sequence[Evaluation], processes: Processes, advance: Advance
) -> Iterator[tuple[Evaluation, Score]]:
    models = list(dict.fromkeys(evaluation.model for evaluation in evaluations))
    for networks in _as_many_as_fit(models, processes):
        alike = defaultdict(list)
        for evaluation in (each for each in evaluations if each.model in networks):
            alike[evaluation.samples].append(evaluation)
        for group in alike.values():
            _feed(group, networks, processes, lambda share: advance(share, len(evaluations)))
            yield from ((evaluation, evaluation.score(processes)) for evaluation in group)


def _as_many_as_fit(models: Sequence[Model], processes: Processes) -> Iterator[Networks]:
    device = processes.device
    room = torch.cuda.mem_get_info(device)[0] // 4 if device.type == "cuda" else HOST_BYTES
    room = min(processes.gather(room))
    networks: Networks = {}
    for model in models:
        networks[model] = model.take_network(device)
        tensors = (t for n in networks.values() if n is not None for t in n.state_dict().values())
        if model is models[-1] or sum(getattr(t, "nbytes", 0) for t in tensors) > room:
            yield networks
            networks.clear()


def _feed(
    group: Sequence[Evaluation],
    networks: Networks,
    processes: Processes,
    advance: Callable[[float], None],
) -> None:
    task, data, classes = group[0].task, group[0].data, group[0].classes
    predictors = [each.predictor(networks[each.model], processes.device) for each in group]
    # Dealt out whole and unpadded, so any number of processes gives the same numbers.
    step, indices = task.evaluation_batch(processes.device), range(len(data))
    batches = processes.shard.take([indices[start : start + step] for start in indices[::step]])

    def load(batch: range) -> dict[Any, tuple[Any, Any]]:
        examples = [data.read(index, classes) for index in batch]
        return {
            fit: task.collate([(fit(image) if fit else image, truth) for image, truth in examples])
            for fit in {each.preprocessing for each in group}
        }

    for batch, loaded in zip(batches, load_ahead(load, batches, processes), strict=True):
        for evaluation, predict in zip(group, predictors, strict=True):
            with torch.no_grad():
                predicted = predict(batch, *loaded[evaluation.preprocessing])
                for evaluator in evaluation.evaluators:
                    evaluator.feed(predicted)
        advance(len(group) / len(batches))
