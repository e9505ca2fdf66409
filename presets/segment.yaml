version: 1
command: train
description: The usual street-scene schedule, with zoom, crops, flips and colour jitter.
epochs: 200
batch_size: 8
optimizer: sgd
learning_rate: 0.01
weight_decay: 5e-4
warmup: 0.01
decay: poly
size: 768
scale: [0.5, 2]
colour_jitter: 0.25
