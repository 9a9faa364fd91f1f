# A time during which fixed sensors met gas. Sent when it starts, as its leak is updated, and when it ends.
std_msgs/Header header
uint32 number               # from 1; the same in every message about this event
bool ongoing
builtin_interfaces/Time start
builtin_interfaces/Time last_gas   # its end, once it is no longer ongoing
uint16[] sensors            # those that met gas
string status               # found or uncertain
Leak leak
