version: 1
description: mIoU against the step count of the training data.
task: segment
model: deeplabv3plus
classes: common14
x_label: diffusion steps of the training data
datasets:
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
duplicates:
  mild: {from: cityscapes, command: diffuse, preset: mild, settings: {steps: [512, 724, 1024, 1448, 2048, 2896, 4096, 5792, 8192]}}
models:
  Cityscapes: {data: cityscapes, x: 0}
  mild 512: {data: mild/512, x: 512}
  mild 724: {data: mild/724, x: 724}
  mild 1024: {data: mild/1024, x: 1024}
  mild 1448: {data: mild/1448, x: 1448}
  mild 2048: {data: mild/2048, x: 2048}
  mild 2896: {data: mild/2896, x: 2896}
  mild 4096: {data: mild/4096, x: 4096}
  mild 5792: {data: mild/5792, x: 5792}
  mild 8192: {data: mild/8192, x: 8192}
evaluate:
  data: [cityscapes, mild/5792, mild/8192, same]
