version: 1
description: Cars, vans and trucks as one class, for Virtual KITTI 2 and KITTI.
classes:
  - vehicle: [car, van, truck]
