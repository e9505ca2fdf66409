"""Each measurement against a peer library, or a case worked by hand."""

import contextlib
import copy
import io
import json
from pathlib import Path

import numpy as np
import pytest
import torch
import trees
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from eedcli.learning.evaluation import metrics
from eedcli.learning.evaluation.evaluators.fgsm import fgsm
from eedcli.studies import effects


def evaluated(eed, *arguments):
    [result] = json.loads(eed("evaluate", *arguments, "--json").out)["results"]
    return result["mean"]


def test_miou_equals_cityscapesscripts(eed, monkeypatch):
    from cityscapesscripts.helpers.labels import id2label

    rng = np.random.default_rng(0)
    truths = sorted(trees.cityscapes("data").glob("gtFine/val/*/*labelIds.png"))
    predictions = []
    for path in truths:
        truth = rng.integers(0, 31, (trees.HEIGHT, trees.WIDTH), np.uint8)
        found = np.where(
            rng.random(truth.shape) < 0.6, truth, rng.integers(0, 33, truth.shape, np.uint8)
        )
        trees.put(".", str(path), truth)
        predictions.append(trees.put("ids", path.name.replace("gtFine", "pred"), found))
        train_ids = np.array([id2label[i].trainId for i in range(34)], np.uint8)[found]
        trees.put("indices", path.name.replace("gtFine_labelIds", "leftImg8bit"), train_ids)
    arguments = copy.copy(official.args)
    arguments.evalInstLevelScore, arguments.quiet, arguments.JSONOutput = False, True, False
    monkeypatch.setattr(np, "in1d", np.isin, raising=False)
    wanted = official.evaluateImgLists(
        list(map(str, predictions)), list(map(str, truths)), arguments
    )
    for folder in ("ids", "indices"):
        ours = evaluated(eed, f"predictions:{folder}", "--on", "data")
        assert ours["miou"] == pytest.approx(wanted["averageScoreClasses"], abs=1e-9)
        assert ours["iou/traffic sign"] == pytest.approx(
            wanted["classScores"]["traffic sign"], abs=1e-9
        )
        assert "iou/bicycle" not in ours


DETECTOR = """
import json, torch
class Replay(torch.nn.Module):
    kind = "detect"
    answers = iter(json.load(open("found.json")))
    def forward(self, images):
        rows = torch.tensor(next(self.answers), dtype=torch.float64)
        return [{"boxes": rows[:, :4], "labels": rows[:, 4].long(), "scores": rows[:, 5]}]
"""


def test_box_scores_equal_pycocotools(eed):
    rng = np.random.default_rng(0)
    path = trees.coco("data") / "annotations/instances_val2017.json"
    data, rows, detections = json.loads(path.read_text()) | {"annotations": [], "info": {}}, [], []
    for image in (10, 11):
        rows.append([])
        for _ in range(60):
            box, label = [*rng.uniform(0, 300, 2), *rng.uniform(5, 160, 2)], int(rng.integers(2))
            common = {"image_id": image, "category_id": (1, 3)[label]}
            own = {
                "id": len(data["annotations"]) + 1,
                "iscrowd": int(rng.random() < 0.1),
                "bbox": box,
            }
            data["annotations"].append(common | own | {"area": 0.7 * box[2] * box[3]})
            x, y, width, height = np.abs(box + rng.normal(0, 4, 4))
            rows[-1].append([x, y, x + width, y + height, label + 1, score := rng.random()])
            detections.append(common | {"bbox": [x, y, width, height], "score": score})
    path.write_text(json.dumps(data))
    Path("found.json").write_text(json.dumps(rows))
    Path("replay.py").write_text(DETECTOR)
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(path))
        peer = COCOeval(truth, truth.loadRes(detections), "bbox")
        peer.evaluate(), peer.accumulate(), peer.summarize()
    ours = evaluated(eed, "py:replay:Replay", "--on", "data")
    assert peer.stats.min() > 0
    np.testing.assert_allclose([ours[name] for name in metrics.COCO_NAMES], peer.stats, atol=1e-9)


def test_accuracies():
    matrix = metrics.confusion(np.array([0, 0, 0, 2, -1]), np.array([0, 0, 1, 2, 1]), 3)
    assert metrics.accuracy(matrix) == 3 / 4
    assert metrics.balanced_accuracy(matrix) == pytest.approx((2 / 3 + 1) / 2)


def test_segment_iou():
    truth = np.array([[1, 1, 0, 1, 1, 1, 0, 0, 0]])
    found = np.array([[0, 1, 1, 1, 1, 0, 0, 1, 0]])
    image = np.array([[0, 0, 10, 10, 10, 10, 40, 40, 40]])[..., None]
    ones = [segment for segment in metrics.segments(truth, found, image) if segment.label == 1]
    # Both touch the prediction at 1..4, whose only pixel outside the class is 2.
    assert [(s.pixels, s.iou, s.visibility) for s in ones] == [(2, 1 / 3, 5), (3, 2 / 4, 7.5)]


def test_diagonal_pixels_are_one_segment():
    truth = np.eye(3, dtype=int)
    assert [s.pixels for s in metrics.segments(truth, truth, np.zeros((3, 3, 1)))] == [6, 3]


def test_fgsm():
    weights = torch.tensor([[2.0, 0, 0], [0, 1, 0], [0, 0, -5]])
    image = torch.tensor([[0.5, 0.999, 0.5]])  # Logits 1, 0.999, -2.5: the last is least likely.
    attacks = {
        form: x for form, _, x in fgsm(lambda x: x @ weights.T, image, torch.tensor([0]), [25.5])
    }
    torch.testing.assert_close(attacks["untargeted"], torch.tensor([[0.4, 1, 0.4]]))
    torch.testing.assert_close(attacks["targeted"], torch.tensor([[0.4, 0.899, 0.4]]))


def test_shape_bias():
    shapes, textures, found = np.array([[0, 0, 0, 0, 1], [1, 1, 1, 1, 1], [0, 1, 1, 2, 1]])
    scores = metrics.shape_bias(shapes, textures, found)
    assert (scores["shape_hits"], scores["texture_hits"], scores["shape_bias"]) == (1, 2, 1 / 3)
    assert scores["shape_accuracy"] == 1 / 4


def test_cue_decomposition():
    scores = metrics.cue_decomposition(0.8, 0.3, 0.2, means=(0.2, 0.4))
    assert scores == pytest.approx({"shape_score": 1.5 / (1.5 + 0.5), "robustness": 0.5 / 1.6})


def test_a_blur_is_its_own_control_and_a_perfect_filter_beats_it():
    mask = trees.scene(60, 120, 200)
    image = (
        (mask + np.random.default_rng(0).normal(0, 4, mask.shape))
        .astype(np.float32)[..., None]
        .repeat(3, 2)
    )
    blur = effects.measure([image], [effects._blurred(image, 1.2)], [mask])
    assert blur.blur_sigma == pytest.approx(1.2, rel=0.02)
    assert blur.blur_edges_kept == pytest.approx(blur.edges_kept, rel=0.02)
    halved = effects.measure([image], [(image + mask[..., None]) / 2], [mask])
    assert halved.texture_lost == pytest.approx(0.5, abs=0.01)
    assert halved.edges_kept > 0.98 > 0.9 > halved.blur_edges_kept
