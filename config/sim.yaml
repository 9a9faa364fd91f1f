# Parameters for sim.launch.py. Pass config:=YOUR_FILE to change some. docs/parameters.md lists them all.
# Unless you set them, bounds, sensor_heights and the timeouts match the simulator.

/**/simulator:
  ros__parameters:
    seed: 0
    site: room  # or hall or building
    real_time_factor: 20.0  # at most; the simulator waits for the other nodes
    furniture: 5  # in a building, small things that its plan lacks
    scan_hz: 5.0  # 0: no lidar, so the robot finds the furniture with its bumpers
    odometry_drift: true
    anemometer: false

/**/locator:
  ros__parameters:
    autostart: true  # this robot can hurt nothing
