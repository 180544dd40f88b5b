#pragma once

#include <string>
#include <vector>

#include "gpu/gpu.hpp"

namespace lanewise::gpu {

// The most that a whole card can do of one operation.
struct Peak {
  std::string key;    // "fp32_fma"
  std::string words;  // "fp32 FMA"
  double results_per_second = 0;
  int flops = 0;              // of one result; 0 where it counts as none
  double latency_cycles = 0;  // 0 where unknown
  std::string origin;
};

// One for each operation that the card has a rate for. `fp32_fma` is among them.
std::vector<Peak> peaks(const Gpu& gpu);

}  // namespace lanewise::gpu
