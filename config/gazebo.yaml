# Parameters for gazebo.launch.py. Pass config:=YOUR_FILE to change some. docs/parameters.md lists them all.

/**/simulator:
  ros__parameters:
    gazebo: true
    seed: 0
    # These two must match worlds/lab.sdf, where the robot starts at the origin, facing along x.
    room: [-0.8, -2.8, 0.0, 6.8, 2.8, 2.5]
    source_m: [5.0, 1.2, 0.6]
    wind_m_s: [-0.25, -0.05]  # where the air goes, in x and y

/**/locator:
  ros__parameters:
    autostart: true  # this robot can hurt nothing
