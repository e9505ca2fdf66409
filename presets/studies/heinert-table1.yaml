version: 1
description: ResNet34 on class crops of original and diffused Cityscapes.
task: classify
model: resnet34
classes: crops11
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
duplicates:
  mild: {from: cityscapes, command: diffuse, preset: mild, settings: {steps: 5792}}
  crops: {from: cityscapes, command: crop-classes}
  mild crops: {from: mild/5792, command: crop-classes}
models:
  Cityscapes: {data: crops}
  mild 5792: {data: mild crops}
evaluate:
  data: [crops, mild crops]
published:
  accuracy:
    Cityscapes: {crops: 92.25, mild crops: 64.86}
    mild 5792: {crops: 78.47, mild crops: 82.20}
  balanced_accuracy:
    Cityscapes: {crops: 86.05, mild crops: 54.14}
    mild 5792: {crops: 64.32, mild crops: 69.51}
