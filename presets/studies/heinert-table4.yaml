version: 1
description: IoU per class on original and diffused Cityscapes, and the differences.
task: segment
model: deeplabv3plus
classes: common14
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
duplicates:
  strong: {from: cityscapes, command: diffuse, preset: strong, settings: {steps: 5792}}
models:
  Cityscapes: {data: cityscapes}
  strong 5792: {data: strong/5792}
evaluate:
  data: [cityscapes, strong/5792]
  differences:
    - [[Cityscapes, cityscapes], [strong 5792, strong/5792]]
    - [[strong 5792, cityscapes], [strong 5792, strong/5792]]
published:
  iou/road: {Cityscapes: {cityscapes: 97.42}, strong 5792: {strong/5792: 90.10, cityscapes: 92.72}}
  iou/sidewalk: {Cityscapes: {cityscapes: 81.88}, strong 5792: {strong/5792: 50.32, cityscapes: 60.65}}
  iou/building: {Cityscapes: {cityscapes: 90.72}, strong 5792: {strong/5792: 76.20, cityscapes: 80.38}}
  iou/wall: {Cityscapes: {cityscapes: 51.54}, strong 5792: {strong/5792: 8.85, cityscapes: 10.74}}
  iou/pole: {Cityscapes: {cityscapes: 62.83}, strong 5792: {strong/5792: 34.53, cityscapes: 40.39}}
  iou/traffic light: {Cityscapes: {cityscapes: 62.61}, strong 5792: {strong/5792: 23.95, cityscapes: 22.98}}
  iou/traffic sign: {Cityscapes: {cityscapes: 74.25}, strong 5792: {strong/5792: 38.31, cityscapes: 41.96}}
  iou/vegetation: {Cityscapes: {cityscapes: 91.46}, strong 5792: {strong/5792: 80.70, cityscapes: 81.67}}
  iou/terrain: {Cityscapes: {cityscapes: 50.25}, strong 5792: {strong/5792: 31.30, cityscapes: 26.97}}
  iou/sky: {Cityscapes: {cityscapes: 94.06}, strong 5792: {strong/5792: 89.18, cityscapes: 87.93}}
  iou/person: {Cityscapes: {cityscapes: 82.16}, strong 5792: {strong/5792: 55.07, cityscapes: 56.15}}
  iou/car: {Cityscapes: {cityscapes: 93.56}, strong 5792: {strong/5792: 78.75, cityscapes: 81.79}}
  iou/truck: {Cityscapes: {cityscapes: 38.78}, strong 5792: {strong/5792: 8.16, cityscapes: 11.34}}
  iou/bus: {Cityscapes: {cityscapes: 64.91}, strong 5792: {strong/5792: 38.27, cityscapes: 40.26}}
  miou: {Cityscapes: {cityscapes: 74.03}, strong 5792: {strong/5792: 50.26, cityscapes: 52.57}}
