# Parameters for replay.launch.py. Pass config:=YOUR_FILE to change some. docs/parameters.md lists them all.

/**/replay:
  ros__parameters:
    rate: 10.0  # at most; replay waits for the locator
    loop: false
    # For a bag that holds gas readings and odometry but no samples:
    # sensor_heights: [0.3, 0.9]
    # Where a bag has several topics of one type:
    # topics: [/odom]
