version: 1
description: Texture bias of ResNet34 on STL-10 against texturizing strength.
task: classify
model: resnet34
classes: stl8
training: {size: 96}
x_label: texturizing strength
datasets:
  stl10: {help: "STL-10's binary files. Leave unlabeled_X.bin out to save time."}
duplicates:
  conflicts: {from: stl10, command: stylize, preset: cue-conflict}
models:
  strength 0: {data: stl10, texturize: 0, x: 0}
  strength 0.1: {data: stl10, texturize: 0.1, x: 0.1}
  strength 0.25: {data: stl10, texturize: 0.25, x: 0.25}
  strength 0.5: {data: stl10, texturize: 0.5, x: 0.5}
  strength 1: {data: stl10, texturize: 1, x: 1}
evaluate:
  data: [stl10, conflicts]
