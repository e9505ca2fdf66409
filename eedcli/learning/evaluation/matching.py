"""Which classes an evaluation counts, and how a model's outputs map onto them."""

from eedcli.data.labels.classes import ClassSet, is_background
from eedcli.errors import UsageError, some
from eedcli.learning.data import DataSplit
from eedcli.learning.evaluation import geirhos
from eedcli.learning.evaluation.model import Model, imagenet
from eedcli.learning.tasks.task import Groups, Task


def is_placeholder(name: str) -> bool:
    """What detectors call a label that stands for no object."""
    return is_background(name) or name.casefold().strip("_") in ("bg", "n/a", "none", "void", "")


def match_classes(
    model: Model, task: Task, outputs: ClassSet, data: DataSplit, chosen: ClassSet | None
) -> tuple[ClassSet, Groups]:
    own = data.labels.names
    is_imagenet = len(outputs.names) == 1000 and outputs.names == imagenet().names
    if is_imagenet and geirhos.has_their_classes(data) and chosen is None:
        pooled = geirhos.imagenet_groups()
        return ClassSet.of(pooled), list(pooled.values())
    counted = chosen or (_as_imagenet(own) if is_imagenet else _offered(task, outputs, data))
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


def _offered(task: Task, outputs: ClassSet, data: DataSplit) -> ClassSet:
    """The background is a class of pixels, but not of boxes, unless the data has it as one."""
    if task.background_is_class:
        return outputs
    own = ClassSet.of(data.labels.names)
    unused = {name for name in outputs.names if is_placeholder(name) and own.index(name) is None}
    return ClassSet({name: outputs.aliases[name] for name in outputs.names if name not in unused})


def _as_imagenet(names: list[str]) -> ClassSet:
    """Folders 0 to 999 are its classes only if all are there: MNIST has 0 to 9."""
    if all(map(str.isdecimal, names)) and sorted(map(int, names)) == list(range(1000)):
        return ClassSet({name: [imagenet().names[int(name)]] for name in names})
    return ClassSet.of(names)
