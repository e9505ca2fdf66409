version: 1
description: Relative accuracy under FGSM.
task: segment
model: deeplabv3plus
classes: common14
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
duplicates:
  mild: {from: cityscapes, command: diffuse, preset: mild, settings: {steps: 5792}}
models:
  Cityscapes: {data: cityscapes}
  mild 5792: {data: mild/5792}
evaluate:
  data: [cityscapes, mild/5792]
  fgsm: [2, 4, 8, 16]
