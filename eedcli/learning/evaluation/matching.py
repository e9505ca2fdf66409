"""Which classes an evaluation counts, and how a model's outputs map onto them."""

from functools import cache
from pathlib import Path

import yaml

from eedcli.data.labels.classes import ClassSet
from eedcli.errors import UsageError, some
from eedcli.learning.data import DataSplit
from eedcli.learning.evaluation.model import Model, imagenet
from eedcli.learning.tasks.task import Groups


@cache
def _geirhos() -> dict[str, list[int]]:
    return dict(yaml.safe_load(Path(__file__).with_name("geirhos.yaml").read_bytes()))


def match_classes(
    model: Model, outputs: ClassSet, data: DataSplit, chosen: ClassSet | None
) -> tuple[ClassSet, Groups]:
    own = data.labels.names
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
    if chosen is None and not model.classes_chosen:
        unknown += [name for name in own if counted.index(name) is None]
    if unknown:
        raise UsageError(
            f"{model.source} cannot be scored on {data.name}: it does not know {some(unknown)}. "
            f"It knows {some(outputs.names)}. Give --classes with those that both have."
        )
    return counted, groups


def _as_imagenet(names: list[str]) -> ClassSet:
    """Folders 0 to 999 are its classes only if all are there: MNIST has 0 to 9."""
    if all(map(str.isdecimal, names)) and sorted(map(int, names)) == list(range(1000)):
        return ClassSet({name: [imagenet().names[int(name)]] for name in names})
    return ClassSet.of(names)
