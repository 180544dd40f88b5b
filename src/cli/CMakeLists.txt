find_package(CLI11 REQUIRED)

# Commands register themselves, so their files go straight into the program: a library would drop them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(lanewise ${sources})
target_link_libraries(lanewise PRIVATE lanewise_runtime lanewise_report lanewise_calibrate CLI11::CLI11)
set_source_files_properties(parser.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
add_dependencies(lanewise ${LANEWISE_PRELOADED})
