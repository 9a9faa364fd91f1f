# For replay.launch.py. docs/parameters.md lists every parameter.
/**/replay:
  ros__parameters:
    use_wind: true
    # For a bag that holds gas readings and odometry but no `samples`:
    # sensor_heights: [0.3, 0.9]
    # Where a bag has several topics of one type:
    # topics: [/odom]

/**/locator:
  ros__parameters:
    passive: true  # estimate from the samples that come, and plan no motion
    # By default the recorded mission's bounds, or else a box around the readings:
    # bounds: [0, 0, 0, 8, 6, 2.5]
