"""Cue decomposition: a model's quality on an original, on its shapes and on its textures."""

from collections.abc import Iterator, Mapping
from itertools import product
from statistics import mean
from typing import NamedTuple

from eedcli.learning.evaluation import metrics
from eedcli.pipeline.operation import BOTH


class Cue(NamedTuple):
    """What a dataset shows, and of which samples."""

    kind: str | None
    samples: str


class CueSets(NamedTuple):
    original: str
    diffused: str
    shuffled: str


class CueScores(NamedTuple):
    model: str
    sets: CueSets
    scores: dict[str, float]


def cue_sets(cues: Mapping[str, Cue]) -> list[CueSets]:
    """Every original with every diffused and shuffled duplicate of the same samples."""
    kinds = ([n for n in cues if cues[n].kind == kind] for kind in (BOTH, "shape", "texture"))
    return [CueSets(*own) for own in product(*kinds) if len({cues[n].samples for n in own}) == 1]


def decompose(
    sets: CueSets, quality: Mapping[str, list[float]], means: tuple[float, float] | None
) -> Iterator[CueScores]:
    """One model alone would always score a half, so it needs given means."""
    if means is None and len(quality) > 1:
        _, shape, texture = map(mean, zip(*quality.values(), strict=True))
        means = shape, texture
    for model, (original, shape, texture) in quality.items():
        if means and all(means) and original and shape + texture:
            yield CueScores(model, sets, metrics.cue_decomposition(original, shape, texture, means))
