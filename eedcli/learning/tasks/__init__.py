"""The kinds of learning. `train` and `evaluate` know them only through `Task`."""

from eedcli.data.labels.targets import Targets
from eedcli.learning.tasks.classify import Classification
from eedcli.learning.tasks.detect import Detection
from eedcli.learning.tasks.segment import Segmentation
from eedcli.learning.tasks.task import Task

TASKS: dict[str, Task] = {t.name: t for t in (Segmentation(), Classification(), Detection())}


def likely_task(targets: Targets) -> Task:
    """For a model that does not say."""
    return next((task for task in TASKS.values() if task.labels(targets)), TASKS["classify"])
