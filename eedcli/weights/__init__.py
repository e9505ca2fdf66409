"""Weights files: those that eed ships or trains, and those that others published."""

VGG16 = "timm/vgg16.tv_in1k"
