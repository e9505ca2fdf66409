version: 1
description: For a laptop. Texture bias on cue conflicts against texturizing strength.
task: classify
model: mini
training: {epochs: 6, batch_size: 64, optimizer: adamw, learning_rate: 5e-3, weight_decay: 0.05,
  warmup: 0.1, size: 96, scale: [0.5, 1]}
x_label: texturizing strength
datasets:
  imagenette: {help: "Imagenette, with train/ and val/."}
duplicates:
  conflicts: {from: imagenette, only: val, command: stylize, preset: cue-conflict}
models:
  strength 0: {data: imagenette, texturize: 0, x: 0}
  strength 0.25: {data: imagenette, texturize: 0.25, x: 0.25}
  strength 0.5: {data: imagenette, texturize: 0.5, x: 0.5}
evaluate:
  data: [imagenette, conflicts]
