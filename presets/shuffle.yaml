version: 1
command: shuffle
description: 128 Voronoi cells, which suits street scenes.
cells: 128
