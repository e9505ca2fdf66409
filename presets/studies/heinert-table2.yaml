version: 1
description: DeepLabV3+ across Cityscapes, CARLA, their duplicates and RandomEED.
task: segment
model: deeplabv3plus
classes: common14
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
  carla: {layout: carla, help: "CARLA renders in train/ and val/. Give its version as --layout."}
duplicates:
  mild: {from: cityscapes, command: diffuse, preset: mild, settings: {steps: [2896, 5792, 8192]}}
  strong: {from: cityscapes, command: diffuse, preset: strong, settings: {steps: [1024, 5792]}}
  carla strong: {from: carla, command: diffuse, preset: strong, settings: {steps: 5792}}
models:
  Cityscapes: {data: cityscapes}
  mild 5792: {data: mild/5792}
  strong 5792: {data: strong/5792}
  CARLA: {data: carla}
  CARLA strong 5792: {data: carla strong/5792}
  RandomEED:
    data: {cityscapes: 0.8, mild/2896: 0.05, mild/8192: 0.05, strong/1024: 0.05, strong/5792: 0.05}
evaluate:
  data: [cityscapes, mild/5792, strong/5792, carla, carla strong/5792]
published:
  miou:
    Cityscapes: {cityscapes: 72.59, mild/5792: 19.54, strong/5792: 9.55, carla: 48.89, carla strong/5792: 11.08}
    mild 5792: {cityscapes: 57.92, mild/5792: 56.59, strong/5792: 50.98, carla: 32.53, carla strong/5792: 25.58}
    strong 5792: {cityscapes: 51.55, mild/5792: 50.48, strong/5792: 47.56, carla: 24.49, carla strong/5792: 19.68}
    CARLA: {cityscapes: 19.45, mild/5792: 10.56, strong/5792: 7.17, carla: 78.01, carla strong/5792: 31.58}
    CARLA strong 5792: {cityscapes: 10.61, mild/5792: 9.75, strong/5792: 9.19, carla: 70.10, carla strong/5792: 70.84}
    RandomEED: {cityscapes: 70.15, mild/5792: 54.45, strong/5792: 47.22, carla: 44.45, carla strong/5792: 29.66}
