#pragma once

#include <vector>

#include "runtime/preload/handles.hpp"
#include "runtime/preload/work.hpp"

namespace lanewise::runtime {

// A CUDA array. Its layout is the driver's secret, so here it is plain pitched memory.
struct Array {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // in elements, as the program gave it: 0 for a dimension that it lacks
  unsigned flags = 0;
  std::size_t element_bytes = 0;
  Region memory;

  // Refuses a box that does not lie inside. Both count x in bytes.
  Region region(const cudaPos& position, const cudaExtent& box) const;
};

using MipmappedArray = std::vector<cudaArray_t>;

// Refuses a format that the hardware lacks.
std::size_t element_bytes_of(const cudaChannelFormatDesc& format);

Handles<Array, cudaArray_const_t>& arrays();
Handles<MipmappedArray, cudaMipmappedArray_const_t>& mipmapped_arrays();

}  // namespace lanewise::runtime
