#include "gpu/peaks.hpp"

#include "gpu/amd.hpp"
#include "gpu/performance.hpp"
#include "gpu/sheet.hpp"

namespace lanewise::gpu {

std::vector<Peak> peaks(const Gpu& gpu) {
  if (gpu.amd) return amd_peaks(gpu);
  std::vector<Peak> result;
  for (std::size_t index = 0; index < kOperations.size(); ++index) {
    const auto& [key, words, flops] = kOperations[index];
    const auto& [throughput, latency] = gpu.performance->operations[index];
    if (throughput == 0) continue;
    result.push_back({std::string(key), std::string(words), throughput * gpu.sm_count * gpu.clock_hz, flops, latency,
                      gpu.sheet->entries().at("throughput." + std::string(key)).origin});
  }
  return result;
}

}  // namespace lanewise::gpu
