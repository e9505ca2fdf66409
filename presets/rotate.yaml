version: 1
command: texturize
description: Trades colours for patterns, so each region gets its own.
transform: rotate
strength: 0.25
