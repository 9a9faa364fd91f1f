std_msgs/Header header
string sensor_label
float32 wind_speed
float32 wind_direction
