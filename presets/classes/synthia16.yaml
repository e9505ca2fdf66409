version: 1
description: The 16 classes that SYNTHIA shares with Cityscapes.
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
  - sky
  - person: [pedestrian, person sitting]
  - rider: [bicyclist, cyclist]
  - car: [vehicle]
  - bus
  - motorcycle: [motorbike]
  - bicycle
