version: 1
command: diffuse
description: P_mild of Heinert et al. Removes texture and keeps most small shapes.
kappa: 1/15
kernel_size: 5
sigma: 2.23606797749979  # the square root of 5
steps: 5792
tau: 0.2
alpha: 0.49
orientation_smoothing: true
