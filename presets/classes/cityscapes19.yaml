version: 1
description: The 19 classes of the Cityscapes benchmark.
classes:
  - road: [road line, lane marking]
  - sidewalk: [pavement]
  - building
  - wall
  - fence
  - pole
  - traffic light
  - traffic sign: [sign]
  - vegetation: [tree]
  - terrain
  - sky
  - person: [pedestrian, person sitting]
  - rider: [bicyclist, cyclist]
  - car: [vehicle]
  - truck
  - bus
  - train: [tram]
  - motorcycle: [motorbike]
  - bicycle
