version: 1
command: train
description: The AdaIN decoder.
epochs: 1
iterations: 12000
batch_size: 4
optimizer: adamw
learning_rate: 6e-4
warmup: 0.02
clip_gradients: 5
size: 96
scale: [0.8, 1.5]
