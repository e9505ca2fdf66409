version: 1
command: train
description: The texture autoencoder. Patches are independent, so small crops serve.
epochs: 1
iterations: 20000
batch_size: 32
optimizer: adamw
learning_rate: 2e-3
warmup: 0.1
size: 36
scale: [0.5, 1]
precision: float32
