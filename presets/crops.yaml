version: 1
command: crop-classes
description: Objects of at least 32 pixels each way.
min_size: 32
