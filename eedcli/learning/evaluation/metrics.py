"""The measurements, on arrays. Shares are from 0 to 1."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eedcli.data.labels.mask_values import distinct
from eedcli.data.labels.segments import components

Array = NDArray[Any]
COCO_NAMES = (
    *("map", "map_50", "map_75", "map_small", "map_medium", "map_large"),
    *("mar_1", "mar_10", "mar_100", "mar_small", "mar_medium", "mar_large"),
)


def confusion(truth: Array, predicted: Array, classes: int) -> Array:
    """Truth by prediction. A truth of -1 is ignored; predictions of -1 get a last column."""
    cells = truth.astype(np.intp) * (classes + 1)
    cells += predicted
    cells += classes + 2
    counts = np.bincount(cells.ravel(), minlength=(classes + 1) ** 2).reshape(classes + 1, -1)
    return np.roll(counts[1:], -1, axis=1)


def accuracy(matrix: Array) -> float:
    return float(matrix.diagonal().sum() / matrix.sum())


def balanced_accuracy(matrix: Array) -> float:
    present = matrix.sum(1) > 0
    return float(np.mean(matrix.diagonal()[present] / matrix.sum(1)[present]))


def ious(matrix: Array, names: Sequence[str]) -> dict[str, float]:
    """Of the classes that occur in the truth or in the prediction."""
    unions = matrix.sum(1) + matrix.sum(0)[:-1] - matrix.diagonal()
    return {n: float(i / u) for n, i, u in zip(names, matrix.diagonal(), unions, strict=True) if u}


def shape_bias(shapes: Array, textures: Array, predicted: Array) -> dict[str, float]:
    conflict = shapes != textures
    shape, texture = (int(np.sum((predicted == cue)[conflict])) for cue in (shapes, textures))
    scores: dict[str, float] = {"shape_hits": shape, "texture_hits": texture}
    if shape + texture:
        scores |= {
            "shape_bias": shape / (shape + texture),
            "texture_bias": texture / (shape + texture),
        }
    count = max(1, int(conflict.sum()))
    return scores | {"shape_accuracy": shape / count, "texture_accuracy": texture / count}


def cue_decomposition(
    original: float, shape: float, texture: float, means: tuple[float, float]
) -> dict[str, float]:
    """From a model's quality on the three sets, and all models' mean on the last two."""
    on_shape, on_texture = shape / means[0], texture / means[1]
    return {
        "shape_score": on_shape / (on_shape + on_texture),
        "robustness": (shape + texture) / (2 * original),
    }


def gradient_norm(image: Array) -> Array:
    """Central differences over all channels, in grey levels a pixel."""
    padded = np.pad(image.astype(np.float32), ((1, 1), (1, 1), (0, 0)), "edge")
    dy, dx = padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]
    return np.sqrt(np.einsum("ijk,ijk->ij", dy, dy) + np.einsum("ijk,ijk->ij", dx, dx)) / 2


def boundaries(labels: Array) -> Array:
    """The pixels with another label above, below or beside them."""
    padded = np.pad(labels, 1, "edge")
    around = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.any([labels != neighbours for neighbours in around], axis=0)


class Segment(NamedTuple):
    label: int
    number: int
    pixels: int
    iou: float
    visibility: float


def segments(truth: Array, predicted: Array, image: Array) -> Iterator[Segment]:
    """Each 8-connected true segment that has a boundary."""
    edge = boundaries(truth)
    edge_gradients = gradient_norm(image)[edge]
    for label in (int(value) for value in distinct(truth) if value >= 0):
        is_true, is_predicted = truth == label, predicted == label
        (count, true), (found_count, found) = components(is_true), components(is_predicted)
        both = is_true & is_predicted
        sizes, hits = (np.bincount(true[where], minlength=count + 1) for where in (is_true, both))
        wrong = np.bincount(
            found[is_predicted & ~is_true & (truth >= 0)], minlength=found_count + 1
        )
        pairs = np.unique(true[both].astype(np.int64) * (found_count + 1) + found[both])
        touched, touching = np.divmod(pairs, found_count + 1)
        unions = sizes + np.bincount(touched, wrong[touching], count + 1)
        rims, sums = (np.bincount(true[edge], w, count + 1) for w in (None, edge_gradients))
        for n in range(1, count + 1):
            if rims[n]:
                yield Segment(label, n, int(sizes[n]), hits[n] / unions[n], sums[n] / rims[n])


def coco_scores(
    truths: Sequence[Array], detections: Sequence[Array], classes: int
) -> dict[str, float]:
    """Per image, true rows are x0, y0, x1, y1, class, crowd, area, and found rows are x0, y0, x1,
    y1, class, score. Sizes that do not occur are left out."""
    from faster_coco_eval import COCO, COCOeval_faster

    def as_coco(images: Sequence[Array], rest: Any) -> Any:
        rows = [(image, *row) for image, boxes in enumerate(images) for row in boxes.tolist()]
        annotations = [
            {"id": number, "image_id": image, "category_id": int(label), "iscrowd": 0}
            | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
            | rest(*more)
            for number, (image, x0, y0, x1, y1, label, *more) in enumerate(rows, 1)
        ]
        listed = {"images": range(len(images)), "categories": range(classes)}
        ids = {key: [{"id": i} for i in numbers] for key, numbers in listed.items()}
        return COCO(ids | {"annotations": annotations})

    truth = as_coco(truths, lambda crowd, area: {"iscrowd": int(crowd), "area": area})
    found = as_coco(detections, lambda score: {"score": score})
    evaluation = COCOeval_faster(truth, found, "bbox", print_function=lambda *_: None)
    evaluation.run()
    scores = zip(COCO_NAMES, evaluation.stats[:12], strict=True)
    return {name: float(value) for name, value in scores if value >= 0}
