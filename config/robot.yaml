# Parameters for robot.launch.py. Copy this file, change what you need, and pass config:=YOUR_FILE.
# docs/parameters.md lists every parameter.

/**:
  ros__parameters:
    # One height above the floor, in m, for each gas sensor, in the order of the Arduino's channels.
    sensor_heights: [0.3, 0.9]
    # The follower's top speed, which the locator also plans with.
    speed_m_s: 0.3

/**/gas_sensor:
  ros__parameters:
    port: auto  # the only Arduino plugged in; or name it, as in /dev/serial/by-id/...
    baud_rate: 9600

/**/sampler:
  ros__parameters:
    # Empty: the odometry's frame, whose origin is where the robot stood when its driver started,
    # with x ahead and y to the left. Set it to map if the robot localises itself.
    search_frame: ""

/**/locator:
  ros__parameters:
    # The box to search, in the search frame: x, y, z of the low corner, then of the high corner.
    # The robot's whole body stays inside. There is no default, and no search starts without it.
    # bounds: [-0.5, -3.0, 0.0, 7.0, 3.0, 2.5]
    autostart: false  # wait for the start service or the locate_source action
    time_budget_s: 600.0

/**/follower:
  ros__parameters:
    robot_radius_m: 0.18
    source_radius_m: 0.15  # how wide a berth the estimated source gets
    stamped_velocity: false  # the Kobuki takes Twist
    # For a base that lacks some of the Kobuki's bumper, cliff and wheel_drop; or none:
    # required_switches: [bumper]
    # x, y and yaw of the scanner, if TF does not have them. Slamtec's usually face backwards:
    # scan_mount: [0.0, 0.0, 3.1416]
    use_nav2: false
