version: 1
description: The eight classes of STL-10 that Coelho uses.
classes:
  - bird
  - car
  - cat
  - deer
  - dog
  - plane: [airplane]
  - ship
  - truck
