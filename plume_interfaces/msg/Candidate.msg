# A named box that may leak, along the axes of the search frame.
string name
geometry_msgs/Point low     # both alike for a point; z is infinite where any height will do
geometry_msgs/Point high
