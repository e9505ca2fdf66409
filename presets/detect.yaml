version: 1
command: train
description: The usual Faster R-CNN schedule, with zoom and flips.
epochs: 24
batch_size: 8
optimizer: sgd
learning_rate: 0.01
weight_decay: 1e-4
clip_gradients: 10
size: 600
scale: [0.8, 1]
