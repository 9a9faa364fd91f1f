# Parameters for watch.launch.py. Pass config:=YOUR_FILE to change some. docs/parameters.md lists them all.

/**/watcher:
  ros__parameters:
    # x, y, z of each of the Arduino's channels, in m. Without them, the watcher listens to `samples`.
    # sensor_positions: [0.0, 0.0, 0.3, 4.0, 0.0, 0.3, 2.0, 3.0, 0.9]
    # A rate needs the gas, calibrated sensors, and an anemometer on `wind`:
    # gas: methane
    # gas_unit: ppm
    least_rise_share: 0.3
    quiet_s: 1800.0
