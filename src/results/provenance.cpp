#include "results/provenance.hpp"

namespace lanewise::results {

Provenance provenance_of(const gpu::Gpu& gpu, std::string nvcc_version) {
  return {LANEWISE_VERSION, std::move(nvcc_version), gpu.name, gpu.product, ""};
}

}  // namespace lanewise::results
