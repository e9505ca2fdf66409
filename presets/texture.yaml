version: 1
command: train
description: The texture autoencoder. Patches are independent, so small crops serve.
epochs: 1
iterations: 4000
batch_size: 16
optimizer: adamw
learning_rate: 1e-3
warmup: 0.1
size: 54
scale: [0.5, 1]
precision: float32
