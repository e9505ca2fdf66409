"""Tiny datasets in the real layouts.

Every street scene is the same: road below row 40, sky above, and two cars that touch.
"""

import json
import zlib
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from PIL import Image

HEIGHT, WIDTH = 64, 96
CARS = [(8, 20, 44, 56), (44, 24, 80, 60)]
BOTH_CARS = (8, 20, 80, 60)


@cache
def _astronaut():
    return skimage.data.astronaut()


def photo(name="", height=HEIGHT, width=WIDTH):
    top, left = np.random.default_rng(zlib.crc32(name.encode(errors="replace"))).integers(0, 250, 2)
    return _astronaut()[top : top + height, left : left + width].copy()


def scene(sky, road, cars, dtype=np.uint8):
    mask = np.full((HEIGHT, WIDTH), sky, dtype)
    mask[40:] = road
    for (x0, y0, x1, y1), car in zip(CARS, np.broadcast_to(cars, 2), strict=True):
        mask[y0:y1, x0:x1] = car
    return mask


def paletted(mask):
    image = Image.fromarray(mask)
    image.putpalette([(value * 37) % 256 for value in range(768)])
    return image


def put(root, key, content=None):
    path = Path(root, key)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = photo(key) if content is None else content
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    elif isinstance(content, np.ndarray) and content.dtype == np.uint16 and content.ndim == 3:
        cv2.imwrite(str(path), content[..., ::-1])
    else:
        (Image.fromarray(content) if isinstance(content, np.ndarray) else content).save(path)
    return path


def contents(root):
    """Every file's bytes by relative path, without eed's own records."""
    files = (path for path in Path(root).rglob("*") if path.is_file())
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in files
        if not path.name.startswith((".eed-manifest", ".eed-journal", ".eed-plan"))
    }


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def _ids(splits=("train", "val"), count=2):
    return [(split, 10 * s + i) for s, split in enumerate(splits) for i in range(count)]


def flat(root, count=3, side=None):
    for i in range(count):
        put(root, f"{i:03}.png", photo(f"{i}", side or HEIGHT, side or WIDTH))
    return Path(root)


def imagefolder(root, classes=("cat", "mask", "with_mask"), count=2):
    for split in ("train", "val"):
        for name in classes:
            for i in range(count):
                put(root, f"{split}/{name}/{i}.JPEG")
    return Path(root)


def cityscapes(root, count=2):
    for split, i in _ids(count=count):
        start = f"{split}/ulm/ulm_{i:06}_000019"
        ids = scene(23, 7, 26)
        ids[:4, :4] = 1
        put(root, f"leftImg8bit/{start}_leftImg8bit.png")
        put(root, f"gtFine/{start}_gtFine_labelIds.png", ids)
        instances = np.where(ids == 26, scene(0, 0, (26000, 26001), np.uint16), ids)
        put(root, f"gtFine/{start}_gtFine_instanceIds.png", instances)
        put(root, f"gtFine/{start}_gtFine_color.png", paletted(ids).convert("RGBA"))
        put(root, f"gtFine/{start}_gtFine_polygons.json", json.dumps({"objects": [i]}))
    return Path(root)


def camvid(root):
    for split, i in _ids():
        put(root, f"{split}/0001TP_{i}.png")
        put(root, f"{split}annot/0001TP_{i}.png", scene(0, 3, 8))
    return Path(root)


def gta5(root):
    for i in range(2):
        put(root, f"images/{i:05}.png")
        put(root, f"labels/{i:05}.png", paletted(scene(23, 7, 26)))
    return Path(root)


def synthia(root):
    for i in range(2):
        put(root, f"RGB/{i:07}.png")
        planes = scene(1, 3, 8, np.uint16), scene(0, 0, (256, 512), np.uint16)
        put(root, f"GT/LABELS/{i:07}.png", np.dstack([*planes, planes[0] * 0]))
    return Path(root)


def carla(root):
    """With the tags of 0.9.14."""
    for split, i in _ids():
        tags = scene(11, 1, 14)
        tags[62:] = 24
        put(root, f"{split}/rgb/{i}_img_front.png")
        put(root, f"{split}/semseg/{i}_semseg_front.png", np.dstack([tags, tags * 0, tags * 0]))
    return Path(root)


def ade20k(root):
    for split, i in _ids(("training", "validation")):
        put(root, f"images/{split}/ADE_{i}.jpg")
        put(root, f"annotations/{split}/ADE_{i}.png", scene(3, 0, 21))
    return Path(root)


def masks(root):
    for split, i in _ids():
        put(root, f"{split}/images/{i}.jpg")
        put(root, f"{split}/masks/{i}_mask.png", scene(0, 0, 255))
    return Path(root)


def _xml():
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    cars = (box.format(x0 + 1, y0 + 1, x1, y1) for x0, y0, x1, y1 in CARS)
    objects = "".join(f"<object><name>car</name>{car}</object>" for car in cars)
    return f"<annotation><filename>x.jpg</filename>{objects}</annotation>"


def voc(root):
    year = Path(root, "VOCdevkit/VOC2012")
    for _, i in _ids():
        put(year, f"JPEGImages/2007_{i}.jpg")
        put(year, f"Annotations/2007_{i}.xml", _xml())
        put(year, f"SegmentationClass/2007_{i}.png", paletted(scene(0, 255, 7)))
        put(year, f"SegmentationObject/2007_{i}.png", paletted(scene(0, 255, (1, 2))))
    for task in ("Main", "Segmentation"):
        put(year, f"ImageSets/{task}/train.txt", "2007_0\n2007_1\n")
        put(year, f"ImageSets/{task}/val.txt", "2007_10\n2007_11\n")
    return Path(root)


def voc_boxes(root):
    for split, i in _ids(("train", "test")):
        put(root, f"images/r-{i}.jpg")
        put(root, f"annotations/r-{i}.xml", _xml())
        with open(Path(root, f"{split}_labels.csv"), "a") as file:
            file.write(f"r-{i}.jpg,96,64,car\n")
    return Path(root)


def coco(root):
    for split in ("train", "val"):
        numbers = [i for own, i in _ids() if own == split]
        boxes = [[x0, y0, x1 - x0, y1 - y0] for x0, y0, x1, y1 in CARS] + [[0, 0, 40, 40]]
        annotations = [
            {"id": 3 * i + n + 1, "image_id": i, "category_id": 3, "iscrowd": int(n == 2)}
            | {"bbox": box, "area": 900}
            for i in numbers
            for n, box in enumerate(boxes)
        ]
        data = {
            "images": [
                {"id": i, "file_name": put(root, f"{split}2017/{i:012}.jpg").name} for i in numbers
            ],
            "categories": [{"id": 1, "name": "person"}, {"id": 3, "name": "car"}],
            "annotations": annotations,
        }
        put(root, f"annotations/instances_{split}2017.json", json.dumps(data))
    return Path(root)


def yolo(root):
    sides = ((x0 + x1, y0 + y1, 2 * (x1 - x0), 2 * (y1 - y0)) for x0, y0, x1, y1 in CARS)
    shares = np.array(list(sides)) / 2 / (WIDTH, HEIGHT, WIDTH, HEIGHT)
    text = "".join("1 {:f} {:f} {:f} {:f}\n".format(*row) for row in shares)
    for split, i in _ids():
        put(root, f"images/{split}/{i}.jpg")
        put(root, f"labels/{split}/{i}.txt", text)
    put(root, "data.yaml", "path: .\ntrain: images/train\nval: images/val\nnames: [no, car]\n")
    return Path(root)


def kitti(root):
    rows = [f"Car 0 0 0 {x0} {y0} {x1} {y1} 1 1 1 0 0 0 0\n" for x0, y0, x1, y1 in CARS]
    for i in range(2):
        put(root, f"training/image_2/{i:06}.png")
        put(root, f"training/label_2/{i:06}.txt", "".join(rows) + "DontCare -1 -1 -10 0 0 40 40\n")
        put(root, f"training/calib/{i:06}.txt", "P0: 1 0 0\n")
    return Path(root)


def vkitti2(root):
    variant = Path(root, "Scene01/clone")
    rows = ["frame cameraID trackID left right top bottom number_pixels\n"]
    for i in range(2):
        put(variant, f"frames/rgb/Camera_0/rgb_{i:05}.jpg")
        put(variant, f"frames/depth/Camera_0/depth_{i:05}.png", scene(65535, 900, 700, np.uint16))
        rows += [f"{i} 0 {n} {c[0]} {c[2] - 1} {c[1]} {c[3] - 1} 9\n" for n, c in enumerate(CARS)]
    put(variant, "bbox.txt", "".join(rows))
    put(variant, "info.txt", "trackID label model color\n0 Car Sedan Red\n1 Car Hatchback Blue\n")
    return Path(root)


def stl10(root):
    labels = [2, 3, 4, 5, 6, 1, 9, 10, 7]
    for split in ("train", "test"):
        images = np.stack([photo(f"{split}{i}", 96, 96).T for i in range(len(labels))])
        put(root, f"{split}_X.bin", images.tobytes())
        put(root, f"{split}_y.bin", bytes(labels))
    return Path(root)


SEGMENTED = [cityscapes, camvid, gta5, synthia, carla, ade20k, masks, voc]
BOXED = [voc, voc_boxes, coco, yolo, kitti, vkitti2]


BOX = (20, 10, 60, 50)


def block(value, ground=0):
    """A mask with one object, at BOX."""
    mask = np.full((HEIGHT, WIDTH), ground, np.uint8)
    mask[10:50, 20:60] = value
    return mask


def put_turned(root, key, shown, orientation):
    """As a phone stores it: turned, with a tag that turns it back."""
    exif = Image.Exif()
    exif[274] = orientation
    stored = np.ascontiguousarray(np.rot90(shown, {3: 2, 6: 1, 8: 3}[orientation]))
    Image.fromarray(stored).save(put(root, key, b""), exif=exif, quality=98)


def coco_json(*names, size=(WIDTH, HEIGHT), box=(20, 10, 40, 40), category="cup", **more):
    images = [
        {"id": i, "file_name": n, "width": size[0], "height": size[1]} for i, n in enumerate(names)
    ]
    boxes = [
        {"id": i, "image_id": i, "category_id": 1, "bbox": box, **more} for i in range(len(names))
    ]
    categories = [{"id": 1, "name": category}]
    return json.dumps({"images": images, "annotations": boxes, "categories": categories})


def voc_xml(name, more=""):
    corners = "<xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>50</ymax>"
    item = f"<object><name>{name}</name><bndbox>{corners}</bndbox></object>"
    return f"<annotation>{more}{item}</annotation>"


YOLO_ROW = f"0 {40 / WIDTH} {30 / HEIGHT} {40 / WIDTH} {40 / HEIGHT}\n"
