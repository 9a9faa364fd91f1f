# Parameters for gazebo.launch.py. Pass config:=YOUR_FILE to change some. docs/parameters.md lists them all.

/**/simulator:
  ros__parameters:
    gazebo: true
    seed: 0
    site: room  # worlds/lab.sdf; or hall or building
    # In the lab, these are the defaults:
    # source_m: [5.0, 1.2, 0.6]
    # wind_m_s: [-0.25, -0.05]  # where the air goes, in x and y

/**/locator:
  ros__parameters:
    autostart: true  # this robot can hurt nothing
