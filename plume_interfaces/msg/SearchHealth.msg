# What the locator's estimate rests on. Sent with each estimate.
std_msgs/Header header
bool gas_seen               # if not, the estimate's position means nothing
SensorHealth[] sensors
string[] notes              # why it is uncertain, and what was wrong with the readings
