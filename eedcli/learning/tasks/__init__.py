"""The kinds of learning. `train` and `evaluate` know them only through `Task`."""

from eedcli.learning.tasks.classify import Classify
from eedcli.learning.tasks.detect import Detect
from eedcli.learning.tasks.segment import Segment
from eedcli.learning.tasks.task import Task

TASKS: dict[str, Task] = {"classify": Classify(), "segment": Segment(), "detect": Detect()}
