# For ros_gz_bridge. Relative ROS names follow the launch file's namespace.
- ros_topic_name: /clock
  gz_topic_name: /clock
  ros_type_name: rosgraph_msgs/msg/Clock
  gz_type_name: gz.msgs.Clock
  direction: GZ_TO_ROS

- ros_topic_name: commands/velocity
  gz_topic_name: /kobuki/cmd_vel
  ros_type_name: geometry_msgs/msg/Twist
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ

# In the lab, from the wheels. This is all that the robot's nodes know of their position.
- ros_topic_name: odom
  gz_topic_name: /kobuki/odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS

# For the simulator node alone: where the sensors really are in the plume.
- ros_topic_name: ground_truth
  gz_topic_name: /kobuki/ground_truth
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS

- ros_topic_name: scan
  gz_topic_name: /kobuki/scan
  ros_type_name: sensor_msgs/msg/LaserScan
  gz_type_name: gz.msgs.LaserScan
  direction: GZ_TO_ROS

# For RViz.
- ros_topic_name: /tf
  gz_topic_name: /kobuki/tf
  ros_type_name: tf2_msgs/msg/TFMessage
  gz_type_name: gz.msgs.Pose_V
  direction: GZ_TO_ROS
