#pragma once

#include <array>

#include "gpu/operation.hpp"

namespace lanewise::gpu {

class Sheet;

// How quick an NVIDIA card is. Times are in cycles of the SM's clock. docs/gpus.md defines each value.
struct Performance {
  struct Cost {
    double throughput = 0;  // results a cycle on one SM; 0 where the card has no unit for it
    double latency = 0;
  };
  std::array<Cost, kOperations.size()> operations;

  const Cost& of(Operation operation) const { return operations[static_cast<std::size_t>(operation)]; }
};

Performance read_performance(const Sheet& sheet);

}  // namespace lanewise::gpu
