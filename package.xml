<?xml version="1.0"?>
<package format="3">
  <name>plume_locator</name>
  <version>0.1.0</version>
  <description>Find a gas source in 3D with a ROS 2 robot and two cheap sensors</description>
  <maintainer email="maintainers@plume-locator.invalid">plume_locator maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>plume_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>kobuki_ros_interfaces</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>shape_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>

  <!-- pip installs the Python libraries in setup.py, some of which are newer than Ubuntu's: see the README. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pip</exec_depend>
  <exec_depend>python3-venv</exec_depend>

  <!-- Used where installed: nav2_msgs, olfaction_msgs, ros_gz_bridge, rviz2. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
