"""From a batch to the planes that methods take, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eedcli.data.images.picture import Picture
from eedcli.methods.scale import Planes, from_planes, to_planes
from eedcli.run.operation import Context, Loaded


def planes_of(batch: Sequence[Loaded], context: Context) -> Planes:
    colours = [item.picture.colour for item in batch]
    return to_planes(colours, batch[0].picture.white, context.device)


def pictures_from(
    planes: Planes, batch: Sequence[Loaded], *, stretch: bool = False
) -> Iterator[tuple[Loaded, Picture]]:
    like = batch[0].picture
    colours = from_planes(planes, like.white, like.colour.dtype, stretch=stretch)
    for item, colour in zip(batch, colours, strict=True):
        yield item, replace(item.picture, colour=colour)
