version: 1
command: texturize
description: One woven pattern over the whole image.
transform: translate
strength: 0.25
