version: 1
description: SegFormer-B1 on original and diffused Cityscapes.
task: segment
model: segformer-b1
preset: segformer
classes: common14
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
duplicates:
  mild: {from: cityscapes, command: diffuse, preset: mild, settings: {steps: 5792}}
  strong: {from: cityscapes, command: diffuse, preset: strong, settings: {steps: 5792}}
models:
  Cityscapes: {data: cityscapes}
  mild 5792: {data: mild/5792}
  strong 5792: {data: strong/5792}
evaluate:
  data: [cityscapes, mild/5792, strong/5792]
published:
  miou:
    Cityscapes: {cityscapes: 63.52, mild/5792: 39.27, strong/5792: 26.51}
    mild 5792: {cityscapes: 52.76, mild/5792: 52.90, strong/5792: 50.19}
    strong 5792: {cityscapes: 47.81, mild/5792: 48.96, strong/5792: 47.36}
