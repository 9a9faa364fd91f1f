<?xml version="1.0"?>
<package format="3">
  <name>plume_locator</name>
  <version>0.1.0</version>
  <description>Find a gas source in 3D with a ROS 2 robot and two cheap sensors</description>
  <maintainer email="maintainers@plume-locator.invalid">plume_locator maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>plume_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
