version: 1
description: For a laptop. Original, diffused and RandomEED training on CamVid.
task: segment
model: mini
training: {iterations: 1000, batch_size: 8, optimizer: adamw, learning_rate: 6e-3, weight_decay: 0.02,
  warmup: 0.05, size: 160, scale: [0.75, 1.25]}
datasets:
  camvid: {help: "CamVid at 480x360, as in SegNet-Tutorial's CamVid/ folder."}
duplicates:
  # Half the paper's step counts, since the frames are small.
  mild: {from: camvid, command: diffuse, preset: mild, settings: {steps: [1448, 2896, 4096]}}
  strong: {from: camvid, command: diffuse, preset: strong, settings: {steps: [512, 2896]}}
models:
  original: {data: camvid}
  diffused: {data: mild/2896}
  RandomEED:
    data: {camvid: 0.8, mild/1448: 0.05, mild/4096: 0.05, strong/512: 0.05, strong/2896: 0.05}
evaluate:
  data: [camvid, mild/2896, strong/2896]
  fgsm: [2, 8]
  fgsm_data: [camvid, mild/2896]
  segments: true
  differences:
    - [[diffused, mild/2896], [original, camvid]]
