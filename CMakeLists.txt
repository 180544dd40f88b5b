cmake_minimum_required(VERSION 3.22)
project(lanewise VERSION 0.1.0 LANGUAGES C CXX)

option(LANEWISE_TESTS "Build the tests" OFF)
option(LANEWISE_PYTHON "Build the Python package" OFF)
option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# g++ would otherwise fuse a * b + c on some CPUs, and results would differ between them.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)

include(cmake/layer.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)

# In order: a layer may use only those before it.
set(LANEWISE_LAYERS base gpu isa load exec measure results findings session runtime report calibrate cli)
foreach(layer IN LISTS LANEWISE_LAYERS)
  add_subdirectory(src/${layer})
endforeach()

if(LANEWISE_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
