# What the values in each layout's masks stand for. `own` lists the classes that its benchmark
# scores; without it, all are scored but "void". Colours are by name.
cityscapes:
  names: [void, ego vehicle, rectification border, out of roi, static, dynamic, ground, road,
    sidewalk, parking, rail track, building, wall, fence, guard rail, bridge, tunnel, pole,
    polegroup, traffic light, traffic sign, vegetation, terrain, sky, person, rider, car, truck,
    bus, caravan, trailer, train, motorcycle, bicycle, license plate]
  own: &cityscapes19 [road, sidewalk, building, wall, fence, pole, traffic light, traffic sign,
    vegetation, terrain, sky, person, rider, car, truck, bus, train, motorcycle, bicycle]
  things: [person, rider, car, truck, bus, caravan, trailer, train, motorcycle, bicycle]
  first_instance: 1000
cityscapes-train-ids:
  names: *cityscapes19
synthia-video:
  names: [void, sky, building, road, sidewalk, fence, vegetation, pole, car, traffic sign, person,
    bicycle, lane marking, void, void, traffic light]
synthia:
  names: [void, sky, building, road, sidewalk, fence, vegetation, pole, car, traffic sign, person,
    bicycle, motorcycle, parking slot, road work, traffic light, terrain, rider, truck, bus, train,
    wall, lane marking]
  own: *cityscapes19
camvid:
  names: [sky, building, pole, road, pavement, tree, sign, fence, car, pedestrian, bicyclist, void]
voc:
  names: [background, aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow,
    diningtable, dog, horse, motorbike, person, pottedplant, sheep, sofa, train, tvmonitor]
# Tag 6 of the older CARLA and 24 of the newer are road lines, which count as road.
carla-0.9.13:
  names: [void, building, fence, other, pedestrian, pole, road, road, sidewalk, vegetation,
    vehicle, wall, traffic sign, sky, ground, bridge, rail track, guard rail, traffic light, static,
    dynamic, water, terrain]
  colours: &carla
    void: [[0, 0, 0]]
    building: [[70, 70, 70]]
    fence: [[100, 40, 40], [190, 153, 153]]
    other: [[55, 90, 80], [250, 170, 160]]
    pedestrian: [[220, 20, 60]]
    pole: [[153, 153, 153]]
    road: [[128, 64, 128], [157, 234, 50]]
    sidewalk: [[244, 35, 232]]
    vegetation: [[107, 142, 35]]
    vehicle: [[0, 0, 142]]
    wall: [[102, 102, 156]]
    traffic sign: [[220, 220, 0]]
    sky: [[70, 130, 180]]
    ground: [[81, 0, 81]]
    bridge: [[150, 100, 100]]
    rail track: [[230, 150, 140]]
    guard rail: [[180, 165, 180]]
    traffic light: [[250, 170, 30]]
    static: [[110, 190, 160]]
    dynamic: [[170, 120, 50]]
    water: [[45, 60, 150]]
    terrain: [[145, 170, 100], [152, 251, 152]]
    rider: [[255, 0, 0]]
    car: [[0, 0, 142]]
    truck: [[0, 0, 70]]
    bus: [[0, 60, 100]]
    train: [[0, 80, 100]]
    motorcycle: [[0, 0, 230]]
    bicycle: [[119, 11, 32]]
carla-0.9.14:
  names: [void, road, sidewalk, building, wall, fence, pole, traffic light, traffic sign,
    vegetation, terrain, sky, pedestrian, rider, car, truck, bus, train, motorcycle, bicycle,
    static, dynamic, other, water, road, ground, bridge, rail track, guard rail, rock]
  colours: *carla
