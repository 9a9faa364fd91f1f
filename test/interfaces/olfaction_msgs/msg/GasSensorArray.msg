std_msgs/Header header
GasSensor[] sensors
