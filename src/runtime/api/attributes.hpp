#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "gpu/gpu.hpp"

namespace lanewise::runtime {

// None where CUDA has no attribute of that number.
std::optional<int> device_attribute(const gpu::Gpu& gpu, int attribute);

cudaDeviceProp device_properties(const gpu::Gpu& gpu);

}  // namespace lanewise::runtime
