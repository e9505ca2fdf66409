version: 1
command: train
description: Two steps on tiny crops, to see that everything runs.
iterations: 2
batch_size: 4
learning_rate: 1e-4
size: 64
