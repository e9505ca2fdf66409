# The layouts that are known by name, in the keys of a description file and a few more. Patterns
# start at the dataset's root, wherever that is in the tree. The first layout that fits counts.
#   needs:     a file below the same root that shows this layout; without it, `photographs` does
#   labels:    further label images
#   labelled:  the photographs that labels belong to, if not all
#   ids:       the entry of labels/tables.yaml for its masks
#   common:    many datasets look like this, so its keys count only when a user names it
#   partial:   only some photographs have masks
- &cityscapes
  layout: cityscapes
  photographs: "{left,right}Img8bit*"
  needs: "**/*_gt{Fine,Coarse}_labelTrainIds.png"
  unless: "**/*_labelIds.png"
  labels: ["{gtFine,gtCoarse,gtBbox,disparity}*", "*Img8bit_{transmittance,depth}*"]
  labelled: leftImg8bit*
  masks: ["**/*_gtFine_labelTrainIds.png", "**/*_labelTrainIds.png"]
  ids: cityscapes-train-ids
  street: true
- <<: *cityscapes
  needs: []
  unless: []
  masks: ["**/*_gtFine_labelIds.png", "**/*_labelIds.png"]
  instances: ["**/*_gtFine_instanceIds.png", "**/*_instanceIds.png"]
  ids: cityscapes
- layout: voc
  photographs: JPEGImages
  labels: "Segmentation{Class,Object}{,Aug,Raw,PNG}"
  masks: [SegmentationClass, "SegmentationClass{Aug,Raw,PNG}"]
  instances: SegmentationObject
  boxes: Annotations/**/*.xml
  ids: voc
  partial: true
- layout: kitti
  photographs: "image_{,0}[0-3]"
  needs: "{label_2,calib,semantic*,instance,disp_*,flow_*,obj_*}"
  labels: "{semantic*,instance,disp_*,flow_*,obj_*}"
  labelled: "image_{,0}2"
  masks: semantic
  boxes: label_2
  box_format: kitti
  ids: cityscapes
- layout: coco
  photographs: "{,images/}{train,val,test,unlabeled}20[0-9][0-9]"
  needs: "{annotations,panoptic_*,stuff_*,stuffthingmaps*}"
  labels: "{annotations,panoptic_*,stuff_*,stuffthingmaps*}"
  masks: ["{annotations,stuffthingmaps*}/{train,val}20[0-9][0-9]", "{,annotations/}stuff_*pixelmaps"]
  boxes: annotations/instances_*.json
- layout: bdd100k
  photographs: "images/{10k,100k}"
  needs: labels/sem_seg/masks
  labels: labels
  masks: labels/sem_seg/masks
  ids: cityscapes-train-ids
  street: true
- layout: camvid
  photographs: "{train,val,test}"
  needs: "{train,val,test}{annot,_labels}/*.png"
  labels: "{train,val,test}{annot,_labels}"
  masks: "{train,val,test}{annot,_labels}"
  ids: camvid
  street: true
- &synthia
  layout: synthia
  photographs: RGB
  needs: "GT/{LABELS,COLOR}/Stereo_*"
  labels: "{GT,Depth}"
  masks: GT/LABELS
  instances: GT/LABELS
  ids: synthia-video
  street: true
- <<: *synthia
  needs: "GT/{LABELS,COLOR}"
  ids: synthia
- layout: vkitti2
  photographs: frames/rgb
  labels: "frames/{depth,classSegmentation,instanceSegmentation,*Flow}"
  boxes: bbox.txt
  box_format: vkitti2
- layout: carla
  photographs: "{,Camera,camera}{rgb*,RGB*,Rgb*,img}"
  needs: &carla "{,Camera,camera}{[Ss]em,[Ss]eg,SEM,SEG}*/**/*.png"
  masks: *carla
  ids: carla
  street: true
- layout: yolo
  photographs: images
  needs: labels/**/*.txt
  box_format: yolo
  common: true
- layout: gta5
  photographs: images
  needs: labels/**/[0-9][0-9][0-9][0-9][0-9].png
  masks: labels
  ids: gta5
  street: true
- layout: voc-boxes
  photographs: images
  needs: annotations/**/*.xml
  box_format: voc
  common: true
- layout: coco
  photographs: images
  needs: annotations/*.json
  box_format: coco
  common: true
- layout: ade20k
  photographs: images
  needs: annotations/**/ADE_*.png
  labels: annotations*
  masks: annotations
  ids: ade20k
- layout: masks
  photographs: "{[Ii]mage,[Ii]mg,IMAGE,IMG}{,s,S,_dir}"
  needs: &masks "{[Mm]ask,[Mm]asks,[Ll]abels,[Aa]nnotations,ann_dir}/**/*.{png,PNG,jp*g,tif*,bmp,gif}"
  labels: *masks
  masks: *masks
  common: true
