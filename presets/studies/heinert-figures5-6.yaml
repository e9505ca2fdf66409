version: 1
description: Differences in segment IoU against boundary visibility.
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
  segments: true
  differences:
    - [[strong 5792, strong/5792], [Cityscapes, cityscapes]]
    - [[strong 5792, strong/5792], [strong 5792, cityscapes]]
