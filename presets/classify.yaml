version: 1
command: train
description: The usual ImageNet schedule, with random resized crops and flips.
epochs: 90
batch_size: 128
optimizer: sgd
learning_rate: 0.05
weight_decay: 1e-4
size: 224
scale: [0.25, 1]
