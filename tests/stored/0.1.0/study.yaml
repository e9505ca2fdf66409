task: classify
model: mini
training: {iterations: 3, batch_size: 4, size: 16}
seeds: [0]
datasets: {photos: {}}
duplicates: {soft: {from: photos, command: diffuse, settings: {steps: 8}}}
models: {original: {data: photos}, diffused: {data: soft}}
evaluate: {data: [photos, soft], fgsm: [8]}
