# Parameters for segmentation.launch.py. docs/parameters.md lists them all.
# With `stream: true` a node also segments its input topic, and publishes on ~/labels.

/**/image_segmenter:
  ros__parameters:
    stream: false

/**/cloud_segmenter:
  ros__parameters:
    stream: false

/**/mesh_segmenter:
  ros__parameters:
    stream: false
