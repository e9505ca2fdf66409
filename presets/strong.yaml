version: 1
command: diffuse
description: P_strong of Heinert et al. Also dissolves small shapes and weak edges.
kappa: 1/10
kernel_size: 9
sigma: 3
steps: 5792
tau: 0.2
alpha: 0.49
orientation_smoothing: true
