#include "gpu/performance.hpp"

#include <string>

#include "gpu/sheet.hpp"

namespace lanewise::gpu {

Performance read_performance(const Sheet& sheet) {
  Performance performance;
  for (std::size_t index = 0; index < kOperations.size(); ++index) {
    const std::string key(kOperations[index].key);
    Performance::Cost& cost = performance.operations[index];
    const bool required = kOperations[index].key == "fp32_fma";
    if (required || sheet.has("throughput." + key)) cost.throughput = sheet.number("throughput." + key, required, 1e6);
    if (sheet.has("latency." + key)) cost.latency = sheet.number("latency." + key, 1, 1e4);
  }
  return performance;
}

}  // namespace lanewise::gpu
