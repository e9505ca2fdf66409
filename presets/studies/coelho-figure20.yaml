version: 1
description: Vehicle detection from Virtual KITTI 2 to KITTI, with and without texturizing.
task: detect
classes: vehicles
seeds: [0]
training: {epochs: 6, size: 375}
datasets:
  vkitti2: {help: "Virtual KITTI 2, with its rgb and textgt downloads in one tree."}
  kitti: {help: "KITTI object, with training/image_2/ and training/label_2/."}
models:
  VGG11: {data: vkitti2, model: faster-rcnn-vgg11, pretrained: true}
  VGG11 texturized: {data: vkitti2, model: faster-rcnn-vgg11, pretrained: true, texturize: 0.25}
  VGG19: {data: vkitti2, model: faster-rcnn-vgg19, pretrained: true}
  VGG19 texturized: {data: vkitti2, model: faster-rcnn-vgg19, pretrained: true, texturize: 0.25}
  ResNet50-FPN: {data: vkitti2, model: faster-rcnn-resnet50-fpn, pretrained: true}
  ResNet50-FPN texturized: {data: vkitti2, model: faster-rcnn-resnet50-fpn, pretrained: true, texturize: 0.25}
evaluate:
  data: [kitti]
published:
  map_small:
    VGG11: {kitti: 11.5}
    VGG11 texturized: {kitti: 7.0}
    VGG19: {kitti: 17.0}
    VGG19 texturized: {kitti: 14.0}
    ResNet50-FPN: {kitti: 24.5}
    ResNet50-FPN texturized: {kitti: 17.0}
  map_medium:
    VGG11: {kitti: 33.3}
    VGG11 texturized: {kitti: 30.7}
    VGG19: {kitti: 41.3}
    VGG19 texturized: {kitti: 36.8}
    ResNet50-FPN: {kitti: 44.0}
    ResNet50-FPN texturized: {kitti: 35.8}
  map_large:
    VGG11: {kitti: 47.9}
    VGG11 texturized: {kitti: 49.8}
    VGG19: {kitti: 52.5}
    VGG19 texturized: {kitti: 54.6}
    ResNet50-FPN: {kitti: 54.1}
    ResNet50-FPN texturized: {kitti: 53.8}
