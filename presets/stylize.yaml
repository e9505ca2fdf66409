version: 1
command: stylize
description: The full style of an image from --styles.
alpha: 1
