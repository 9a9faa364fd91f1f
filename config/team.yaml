# Parameters for team.launch.py. Pass config:=YOUR_FILE to change some; robot.yaml shows the usual ones.
# A section headed /ada/sampler is for that robot alone.

/**/sampler:
  ros__parameters:
    search_frame: map  # every robot must localise in it

/**/locator:
  ros__parameters:
    # bounds: [-0.5, -3.0, 0.0, 7.0, 3.0, 2.5]
    autostart: false  # wait for the start service or the locate_source action
