# Lets an interface package build against the ROS wheels. Changes nothing under a normal ROS install.

if(SKBUILD)
  # pip builds in an environment of its own, which no setup script has announced.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import ament_package, pathlib; print(pathlib.Path(ament_package.__file__).parents[4])"
    OUTPUT_VARIABLE ros_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  list(PREPEND CMAKE_PREFIX_PATH ${ros_prefix})
  set(ENV{AMENT_PREFIX_PATH} ${ros_prefix})
  set(BUILD_TESTING OFF CACHE BOOL "")
endif()

# The wheels export include folders of the machine that built them, and CMake refuses missing ones.
function(drop_missing_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(present "")
    foreach(folder IN LISTS folders)
      if(EXISTS "${folder}")
        list(APPEND present "${folder}")
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${present}")
  endforeach()
endfunction()
cmake_language(DEFER CALL drop_missing_include_folders)
