version: 1
command: stylize
description: The shape of one class with the texture of another.
alpha: 1
cue_conflict: true
