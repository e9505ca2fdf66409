version: 1
description: The 14 classes common to Cityscapes and CARLA in Heinert et al.
classes:
  - road: [road line, lane marking]
  - sidewalk: [pavement]
  - building
  - wall
  - pole
  - traffic light
  - traffic sign: [sign]
  - vegetation: [tree]
  - terrain
  - sky
  - person: [pedestrian, person sitting]
  - car: [vehicle]
  - truck
  - bus
