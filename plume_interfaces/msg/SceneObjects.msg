# All that one frame shows.
std_msgs/Header header  # the frame and stamp of the cloud or depth image
SceneObject[] objects   # in the order of their labels; empty if nothing is in range
