# Readings taken at one time, each with its sensor's position in header.frame_id.
std_msgs/Header header
uint16[] sensor
geometry_msgs/Point[] position
float64[] ppm
bool[] saturated
geometry_msgs/Point robot   # where the robot's base was
