version: 1
description: The 11 classes that Heinert et al. cut from street scenes.
classes:
  - bicycle
  - bus
  - fence
  - traffic light
  - truck
  - wall
  - building
  - car: [vehicle]
  - person: [pedestrian, person sitting]
  - traffic sign: [sign]
  - vegetation: [tree]
