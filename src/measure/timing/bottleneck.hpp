#pragma once

#include <cstdint>

#include "measure/timing/prediction.hpp"

namespace lanewise::measure {

struct Spread {
  double blocks = 0;
  std::uint32_t sm_count = 0;
  double imbalance = 1;  // the busiest SM's work over the mean
};

// From the times, loads and stalls of `timing`.
Bottleneck bottleneck_of(const Timing& timing, const Spread& spread);

}  // namespace lanewise::measure
