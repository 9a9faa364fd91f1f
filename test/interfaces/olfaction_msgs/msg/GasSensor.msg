uint8 UNITS_UNKNOWN=0
uint8 UNITS_VOLT=1
uint8 UNITS_PPM=3
uint8 UNITS_PPB=4
uint8 UNITS_OHM=5

std_msgs/Header header
uint8 technology
uint8 manufacturer
uint8 mpn
float64 raw
uint8 raw_units
float64 raw_air
float64 calib_a
float64 calib_b
