"""One small reader for each format of boxes."""

from eedcli.data.labels.formats import coco, kitti, labelme, tables, vkitti2, voc, yolo
from eedcli.data.labels.formats.annotation import Find

FORMATS: dict[str, Find] = {
    "coco": coco.find,
    "voc": voc.find,
    "yolo": yolo.find,
    "kitti": kitti.find,
    "vkitti2": vkitti2.find,
    "labelme": labelme.find,
    "csv": tables.find,
}
"""Of several that agree, the earliest is read."""
