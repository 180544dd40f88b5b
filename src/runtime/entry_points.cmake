# Reads the names of CUDA's entry points and errors from its headers, into lists that the sources include.

function(lanewise_is_cuda_13 valid folder)
  file(STRINGS ${folder}/cuda_runtime_api.h version REGEX "^#define CUDART_VERSION +13")
  if(NOT version OR NOT EXISTS ${folder}/crt/host_defines.h)
    set(${valid} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(nvcc_program nvcc NO_CACHE)
file(REAL_PATH "${nvcc_program}" nvcc_program)
find_path(LANEWISE_CUDA_INCLUDE_DIR cuda_runtime_api.h REQUIRED VALIDATOR lanewise_is_cuda_13
  HINTS ${PROJECT_SOURCE_DIR}/.tools/nvidia/cu13 ${nvcc_program}/../.. ENV CUDA_HOME /usr/local/cuda
  PATH_SUFFIXES include nvidia/cu13/include DOC "The folder of CUDA 13's headers")

# Sets `result` to what the first group of `pattern` matches, wherever it does in the headers.
function(lanewise_scan result pattern)
  foreach(header IN LISTS ARGN)
    if(EXISTS ${LANEWISE_CUDA_INCLUDE_DIR}/${header})
      file(READ ${LANEWISE_CUDA_INCLUDE_DIR}/${header} text)
      string(REGEX MATCHALL "${pattern}" matches "${text}")
      list(TRANSFORM matches REPLACE "${pattern}" "\\1")
      list(APPEND found ${matches})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(lanewise_write_lines file line)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "${line}\n" OUTPUT_VARIABLE lines)
  string(JOIN "" text ${lines})
  file(CONFIGURE OUTPUT ${file} CONTENT "${text}")
endfunction()

set(headers cuda_runtime_api.h cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h cuda.h cudaGL.h)
lanewise_scan(declared "API[ \n]+(cu[A-Za-z0-9_]+) *\\(" ${headers})
lanewise_scan(versioned "[ (](cu[A-Za-z0-9]+_v[0-9])[)\n]" ${headers})
lanewise_scan(per_thread "_API_PTDS\\((cu[A-Za-z0-9_]+)\\)" ${headers})
lanewise_scan(per_stream "_API_PTSZ\\((cu[A-Za-z0-9_]+)\\)" ${headers})
lanewise_scan(runtime_errors "\n +(cudaError[A-Za-z0-9]+) += +[0-9]" driver_types.h)
lanewise_scan(driver_errors "\n +(CUDA_ERROR_[A-Z0-9_]+) += +[0-9]" cuda.h)

set(only_in_cuda_12 cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2
  cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2
  cudaLaunchCooperativeKernelMultiDevice cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v3
  cudaStreamUpdateCaptureDependencies_v2)
set(entry_points ${declared} ${versioned} ${per_thread} ${per_stream} ${only_in_cuda_12})
list(REMOVE_DUPLICATES entry_points)
list(FILTER entry_points EXCLUDE REGEX "_pt(sz|ds)$")
lanewise_write_lines(entry_points.inc "LANEWISE_ENTRY_POINT(\\1)" ${entry_points})
lanewise_write_lines(runtime_errors.inc "{\\1, \"\\1\"}," cudaSuccess ${runtime_errors})
lanewise_write_lines(driver_errors.inc "{\\1, \"\\1\"}," CUDA_SUCCESS ${driver_errors})

# All streams run in order of submission, so a call for the per-thread default stream is the ordinary one.
list(APPEND per_stream __cudaLaunchKernel cudaMemPrefetchAsync_v2)
list(TRANSFORM per_thread REPLACE "(.+)" "\\1_ptds=\\1")
list(TRANSFORM per_stream REPLACE "(.+)" "\\1_ptsz=\\1")
lanewise_write_lines(aliases.txt "-Wl,--defsym=\\1" ${per_thread} ${per_stream})
