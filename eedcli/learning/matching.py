"""Which classes an evaluation counts, and how a model's outputs map onto them."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor, nn
from torch.nn.functional import interpolate

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError, some
from eedcli.learning.labelled import Labelled
from eedcli.learning.subjects import Subject, imagenet

Groups = list[list[int]]
"""For each class that counts, the model's outputs that stand for it."""


@cache
def _geirhos() -> dict[str, list[int]]:
    return dict(yaml.safe_load(Path(__file__).with_name("geirhos.yaml").read_bytes()))


def match_classes(
    subject: Subject, outputs: ClassSet, data: Labelled, chosen: ClassSet | None
) -> tuple[ClassSet, Groups]:
    own = data.own_classes
    is_imagenet = len(outputs.names) == 1000 and outputs.names == imagenet().names
    if is_imagenet and set(own) <= _geirhos().keys() and chosen is None:
        return ClassSet.of(_geirhos()), list(_geirhos().values())
    counted = chosen or (_as_imagenet(own) if is_imagenet else outputs)
    groups: Groups = [[] for _ in counted.names]
    for output, (name, aliases) in enumerate(outputs.aliases.items()):
        found = (index for other in (name, *aliases) if (index := counted.index(other)) is not None)
        if (index := next(found, None)) is not None:
            groups[index].append(output)
    unknown = [name for name, group in zip(counted.names, groups, strict=True) if not group]
    if chosen is None and not subject.classes_chosen:
        unknown += [name for name in own if counted.index(name) is None]
    if unknown:
        raise UsageError(
            f"{subject.source} cannot be scored on {data.name}: it does not know {some(unknown)}. "
            f"It knows {some(outputs.names)}. Give --classes with those that both have."
        )
    return counted, groups


def _as_imagenet(names: list[str]) -> ClassSet:
    """Folders 0 to 999 are its classes only if all are there: MNIST has 0 to 9."""
    if all(map(str.isdecimal, names)) and sorted(map(int, names)) == list(range(1000)):
        return ClassSet({name: [imagenet().names[int(name)]] for name in names})
    return ClassSet.of(names)


def regrouped(
    model: nn.Module, kind: str, outputs: int, groups: Groups, pooling: str | None
) -> Callable[[Any], Any]:
    """The model, answering in the classes that count. Without `pooling`, probabilities add up."""

    def detect(images: Any) -> Any:
        labels = torch.zeros(outputs + 1, dtype=torch.long)
        for index, group in enumerate(groups):
            labels[[output + 1 for output in group]] = index + 1
        results = []
        for found in model(images):
            if len(found["labels"]) and found["labels"].max() > outputs:
                raise UsageError(f"The model gives labels above its {outputs} classes.")
            new = labels.to(found["labels"].device)[found["labels"]]
            results.append({k: v[new > 0] for k, v in (found | {"labels": new}).items()})
        return results

    def pool(logits: Tensor) -> Tensor:
        if pooling == "max":
            return logits.amax(1)
        return logits.logsumexp(1) - (math.log(logits.shape[1]) if pooling == "mean" else 0)

    def label(images: Tensor) -> Tensor:
        logits = model(images)
        logits = logits["out"] if isinstance(logits, dict) else logits  # as torchvision's give them
        if logits.ndim != (2 if kind == "classify" else 4) or logits.shape[1] != outputs:
            shape = tuple(logits.shape)
            raise UsageError(f"The model gives {shape}, and should {kind} into {outputs} classes.")
        if kind == "segment" and logits.shape[2:] != images.shape[2:]:
            logits = interpolate(logits, images.shape[2:], mode="bilinear")
        if groups == [[output] for output in range(outputs)]:
            return logits
        return torch.stack([pool(logits[:, group]) for group in groups], 1)

    return detect if kind == "detect" else label
