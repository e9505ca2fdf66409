from collections.abc import Iterator, Sequence

from eedcli.methods.eed.solve import solve
from eedcli.methods.scale import Planes
from eedcli.pipeline.operation import Context, Transform
from eedcli.settings import Diffusion


class Diffuse(Transform):
    """SRC is a dataset and DST its duplicate: the same files and labels, with the photographs
    diffused. SRC may also be one image, or - for standard input. The default preset is mild."""

    settings_type = Diffusion
    settings: Diffusion
    seeded = False
    varies = swept = "steps"
    cue = "shape"

    @property
    def stretch(self) -> bool:
        return self.settings.stretch

    def on_planes(self, planes: Planes, seeds: Sequence[int], context: Context) -> Iterator[Planes]:
        steps = tuple(self.variants()[name]["steps"] for name in self.needed(context))
        settings = self.settings.model_copy(update={"steps": steps})
        return solve(planes, settings, context.threads, context.progress)
