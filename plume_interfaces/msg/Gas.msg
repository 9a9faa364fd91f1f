# One line from the sensor board. Every array has one entry per channel.
std_msgs/Header header
float64[] raw       # as read: ADC counts, unless the sketch sends something else
float64[] ppm       # ethanol concentration; only relative until the sensors are calibrated
bool[] saturated    # at the top of the ADC range, so the true value may be higher
bool warming_up     # the heaters are still settling
