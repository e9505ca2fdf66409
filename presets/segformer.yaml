version: 1
command: train
description: segment with AdamW, which transformers need.
epochs: 200
batch_size: 8
optimizer: adamw
learning_rate: 3e-4
weight_decay: 0.01
warmup: 0.02
decay: poly
size: 768
scale: [0.5, 2]
colour_jitter: 0.25
