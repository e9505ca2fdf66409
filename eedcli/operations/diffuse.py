from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from eedcli.methods.eed.solve import solve
from eedcli.operations.planes import pictures_from, planes_of
from eedcli.run.operation import Context, Loaded, Operation, Output
from eedcli.settings import Diffusion


@dataclass(frozen=True)
class Diffuse(Operation):
    command = "diffuse"
    seeded = False
    varies = "steps"

    settings: Diffusion
    always_in_folders: bool = False
    """So that more step counts can join a single one later."""

    def _variant(self, steps: int) -> str:
        return str(steps) if self.always_in_folders or len(self.settings.steps) > 1 else ""

    def variants(self) -> dict[str, dict[str, Any]]:
        shared = self.settings.model_dump()
        return {self._variant(steps): shared | {"steps": steps} for steps in self.settings.steps}

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        needed = tuple(n for n in self.settings.steps if self._variant(n) in context.variants)
        settings = self.settings.model_copy(update={"steps": needed})
        results = solve(planes_of(batch, context), settings, context.threads, context.progress)
        for steps, planes in zip(needed, results, strict=True):
            for item, picture in pictures_from(planes, batch, stretch=settings.stretch):
                yield Output(item, picture, self._variant(steps))
