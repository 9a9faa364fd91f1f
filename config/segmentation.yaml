# Parameters for segmentation.launch.py. docs/parameters.md lists them all.
# With `stream: true` a node also segments its input topic, and publishes on ~/labels.

/**/image_segmenter:
  ros__parameters:
    stream: false

/**/cloud_segmenter:
  ros__parameters:
    stream: false
    max_range_m: 0.0  # no limit; about 4 suits a Kinect

/**/mesh_segmenter:
  ros__parameters:
    stream: false
