# The files at this level serve the command. Those in preload/ and api/ run inside the profiled program.
file(GLOB inside CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} preload/*.cpp api/*.cpp)
lanewise_layer(runtime USES lanewise_session EXCLUDE ${inside})

include(entry_points.cmake)

add_library(lanewise_preload SHARED ${inside})
target_link_libraries(lanewise_preload PRIVATE lanewise_runtime ${CMAKE_DL_LIBS})
target_include_directories(lanewise_preload SYSTEM PRIVATE ${LANEWISE_CUDA_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(lanewise_preload PRIVATE CUDA_ENABLE_DEPRECATED)
target_compile_options(lanewise_preload PRIVATE -O1 -Wno-deprecated-declarations)
target_link_options(lanewise_preload PRIVATE -Wl,-Bsymbolic -Wl,--no-undefined
  -Wl,--wrap=__cxa_atexit -Wl,--wrap=__cxa_thread_atexit
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map @${CMAKE_CURRENT_BINARY_DIR}/aliases.txt)
set_target_properties(lanewise_preload PROPERTIES CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lanewise)
set(preloaded lanewise_preload)

# Empty libraries that answer to the names of NVIDIA's, so that those are never loaded and need not be installed.
foreach(name libcudart.so.13 libcudart.so.12 libcuda.so.1)
  string(REGEX REPLACE "^lib(.*)\\.so\\.(.*)" "lanewise_\\1\\2" target ${name})
  file(CONFIGURE OUTPUT ${target}.map CONTENT "${name} { local: *; };\n")
  file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(${target} PRIVATE lanewise_preload)
  target_link_options(${target} PRIVATE -nostartfiles -Wl,--no-as-needed -Wl,-soname,${name}
    -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  set_target_properties(${target} PROPERTIES NO_SONAME ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lanewise)
  list(APPEND preloaded ${target})
endforeach()
set(LANEWISE_PRELOADED ${preloaded} PARENT_SCOPE)
