# Stand-ins for message packages that the ROS wheels lack, for tests only. Each folder here is one package,
# with the published fields of the few types that we use.
cmake_minimum_required(VERSION 3.20)
project(plume_test_interfaces)

file(GLOB folders LIST_DIRECTORIES true RELATIVE ${CMAKE_SOURCE_DIR} *_msgs *_interfaces)
foreach(package IN LISTS folders)
  set(generated ${CMAKE_BINARY_DIR}/${package}_source)
  file(COPY ${package}/ DESTINATION ${generated})

  # Each is built exactly as plume_interfaces is, under another name.
  set(model ${CMAKE_SOURCE_DIR}/../../plume_interfaces)
  file(COPY ${model}/cmake DESTINATION ${generated})
  foreach(name CMakeLists.txt package.xml)
    file(READ ${model}/${name} text)
    string(REPLACE plume_interfaces ${package} text "${text}")
    file(WRITE ${generated}/${name} "${text}")
  endforeach()
  add_subdirectory(${generated} ${package})
endforeach()
