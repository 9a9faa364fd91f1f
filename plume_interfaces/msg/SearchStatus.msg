# What the locator is doing and what it believes. Sent on every change, and at least twice a second.
string IDLE=idle            # no search has been asked for
string WAITING=waiting      # asked for, but something is missing; `detail` says what
string RUNNING=running      # the only state in which the robot may move
string PAUSED=paused
string FINISHED=finished

std_msgs/Header header
string state
string detail
bool planning               # the next waypoint is being chosen

string status               # searching, found, uncertain or no_gas
geometry_msgs/Point position
float64 radius95_m          # infinite until there is an estimate

float64 elapsed_s           # reading time so far
uint32 waypoints
geometry_msgs/Point bounds_min
geometry_msgs/Point bounds_max
builtin_interfaces/Time first_sample   # stamps of the readings that the search has taken
builtin_interfaces/Time last_sample
string log_path
