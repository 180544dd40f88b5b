#pragma once

#include <string>

#include "gpu/gpu.hpp"
#include "results/report.hpp"

namespace lanewise::results {

Provenance provenance_of(const gpu::Gpu& gpu, std::string nvcc_version);

}  // namespace lanewise::results
