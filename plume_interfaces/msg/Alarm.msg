# Whether fixed sensors are meeting gas. Latched, and sent on every change.
std_msgs/Header header
bool active
uint32 event                # the number of the ongoing LeakEvent, or 0
uint16 working_sensors      # with none, an alarm that is not active says nothing
uint16[] silent_sensors
