version: 1
command: texturize
description: The adain transform; perturbs each latent channel's mean and deviation.
transform: adain
strength: 0.25
