# What the follower is doing. Sent once per control step, with the stamp of the pose it acted on.
string IDLE=idle
string DRIVING=driving
string ARRIVED=arrived
string UNREACHABLE=unreachable
string WAITING=waiting      # stopped until the cause in `detail` goes away
string HALTED=halted        # stopped until someone resumes the search

std_msgs/Header header
string state
string detail
builtin_interfaces/Time waypoint_stamp   # the waypoint that `state` is about
geometry_msgs/Point position
float64 blocked_radius_m    # if unreachable: how far round the waypoint the robot cannot go
