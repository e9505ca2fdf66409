from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from eedcli.methods.eed.solve import solve
from eedcli.methods.scale import from_planes, to_planes
from eedcli.run.operation import Context, Loaded, Operation, Output
from eedcli.settings import Diffusion


@dataclass(frozen=True)
class Diffuse(Operation):
    command = "diffuse"

    settings: Diffusion

    def _variant(self, steps: int) -> str:
        return str(steps) if len(self.settings.steps) > 1 else ""

    def variants(self) -> dict[str, dict[str, Any]]:
        shared = self.settings.model_dump()
        return {self._variant(steps): shared | {"steps": steps} for steps in self.settings.steps}

    def __call__(self, batch: Sequence[Loaded], context: Context) -> Iterator[Output]:
        needed = tuple(n for n in self.settings.steps if self._variant(n) in context.variants)
        settings = self.settings.model_copy(update={"steps": needed})
        white, dtype = batch[0].picture.white, batch[0].picture.colour.dtype
        results = solve(
            to_planes([item.picture.colour for item in batch], white, context.device),
            settings,
            context.threads,
            context.progress,
        )
        for steps, planes in zip(needed, results, strict=True):
            colours = from_planes(planes, white, dtype, stretch=settings.stretch)
            for item, colour in zip(batch, colours, strict=True):
                yield Output(item, replace(item.picture, colour=colour), self._variant(steps))
