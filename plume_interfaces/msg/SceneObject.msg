# One whole object, or one floor, table or wall. Lengths are the cloud's, so metres from a camera.
string OBJECT=object
string FLOOR=floor
string TABLE=table
string WALL=wall

int32 label                     # of its points; 0 has the most. It holds for this frame only.
string name                     # kind and label, such as "object_3"
string kind                     # one of the four above
uint32 point_count
geometry_msgs/Point centroid    # the mean of its points

# The box round what was seen of it. To change frames, transform the pose and keep the size.
geometry_msgs/Pose box_pose     # its centre and axes: z is up, or the normal of a floor, table or wall
geometry_msgs/Vector3 box_size  # whole lengths along those axes

shape_msgs/Plane plane          # of a floor, table or wall, with a unit normal to the open side; zeros for an object
int32 support                   # the label of the floor or table that the box stands on, or -1
