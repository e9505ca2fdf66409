version: 1
description: Segmentation from GTA5 and SYNTHIA to Cityscapes, with and without texturizing.
task: segment
classes: cityscapes19
seeds: [0]
training: {epochs: 20, learning_rate: 2.5e-3}
datasets:
  gta5: {skip_bad: true, help: "GTA5, with images/ and labels/."}
  synthia: {help: "SYNTHIA-RAND-CITYSCAPES, with RGB/ and GT/LABELS/."}
  cityscapes: {help: "Cityscapes, with leftImg8bit/ and gtFine/."}
models:
  GTA5 ResNet101: {data: gta5, model: deeplabv2-resnet101, pretrained: true}
  GTA5 ResNet101 texturized: {data: gta5, model: deeplabv2-resnet101, pretrained: true, texturize: 0.25}
  GTA5 VGG16: {data: gta5, model: fpn-vgg16, pretrained: true}
  GTA5 VGG16 texturized: {data: gta5, model: fpn-vgg16, pretrained: true, texturize: 0.25}
  SYNTHIA ResNet101: {data: synthia, model: deeplabv2-resnet101, pretrained: true}
  SYNTHIA ResNet101 texturized: {data: synthia, model: deeplabv2-resnet101, pretrained: true, texturize: 0.25}
  SYNTHIA VGG16: {data: synthia, model: fpn-vgg16, pretrained: true}
  SYNTHIA VGG16 texturized: {data: synthia, model: fpn-vgg16, pretrained: true, texturize: 0.25}
evaluate:
  data: [cityscapes]
published:
  miou:
    GTA5 ResNet101: {cityscapes: 38.4}
    GTA5 ResNet101 texturized: {cityscapes: 16.7}
    GTA5 VGG16: {cityscapes: 37.1}
    GTA5 VGG16 texturized: {cityscapes: 32.1}
    SYNTHIA ResNet101: {cityscapes: 27.9}
    SYNTHIA ResNet101 texturized: {cityscapes: 16.5}
    SYNTHIA VGG16: {cityscapes: 29.7}
    SYNTHIA VGG16 texturized: {cityscapes: 23.6}
