# Where one leak is, and how large.
geometry_msgs/Point position
float64 radius95_m          # infinite while the readings do not place it

float64 rate_g_h            # NaN where none can be given; `no_rate` then says what is missing
float64 rate_low_g_h        # the 95 % interval
float64 rate_high_g_h
string no_rate

string[] candidates         # likeliest first, among them "somewhere else"; empty if none were given
float64[] probabilities
