#include "results/provenance.hpp"

#include "gpu/sheet.hpp"

namespace lanewise::results {

Provenance provenance_of(const gpu::Gpu& gpu, std::string nvcc_version) {
  return {LANEWISE_VERSION, std::move(nvcc_version), gpu.name, gpu.product, gpu.sheet ? gpu.sheet->digest() : ""};
}

}  // namespace lanewise::results
