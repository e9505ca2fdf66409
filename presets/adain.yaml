version: 1
command: train
description: The AdaIN decoder.
epochs: 1
iterations: 6000
batch_size: 8
optimizer: muon
learning_rate: 3e-3
weight_decay: 0.1
warmup: 0.01
decay: poly
clip_gradients: 1
size: 128
scale: [0.6, 1.8]
