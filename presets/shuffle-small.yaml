version: 1
command: shuffle
description: 32 cells, for images of about 224 pixels.
cells: 32
