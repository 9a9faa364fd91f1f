# How well one gas sensor has worked during a search.
uint32 sensor
string state                # ok, glitchy, deaf, silent, stuck, dead, saturated or erratic
bool working                # it is ok or glitchy
float64 used_share          # of its readings, from 0 to 1
float64 failed_at_s         # counted from the first reading; NaN while it works
