"""An evaluator is fed batches, merged with those of other processes, and then read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from eedcli.learning.evaluation.results import Score

if TYPE_CHECKING:
    from eedcli.learning.evaluation.evaluation import Evaluation


@dataclass(frozen=True)
class Batch:
    indices: range
    """Of its samples in the split."""
    images: Any
    truth: Any
    predicted: Any
    inputs: Any = None
    model: Callable[[Any], Any] | None = None
    """With `inputs`, for asking again. Saved predictions have neither."""


class Evaluator(ABC):
    option: ClassVar[str | None] = None
    """The option that asks for it. Without one, it always runs."""

    def __init__(self, evaluation: "Evaluation") -> None:
        self.evaluation = evaluation
        self.state: Any = {}
        """All that it has kept, which goes between processes: by default a part for each batch."""

    def feed(self, batch: Batch) -> None:
        self.state[batch.indices[0]] = list(self.measure(batch))

    def merge(self, states: Sequence[Any]) -> None:
        """In the order of the samples, so that any number of processes gives the same numbers."""
        self.state = dict(sorted(part for state in states for part in state.items()))

    @property
    def kept(self) -> list[Any]:
        return [item for part in self.state.values() for item in part]

    def measure(self, batch: Batch) -> Iterable[Any]:
        """What to keep of a batch: by default each sample's truth and prediction."""
        return zip(batch.truth, batch.predicted, strict=True)

    @abstractmethod
    def read(self, score: Score) -> None:
        """Add its findings to `score`."""
