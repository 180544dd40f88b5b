#pragma once

#include <string_view>
#include <vector>

#include "measure/execution.hpp"

namespace lanewise::measure {

// A figure under Nsight Compute's name, in base units.
struct Metric {
  std::string_view name;
  double value = 0;
};

// The metrics that are counted rather than predicted.
std::vector<Metric> counted_metrics(const LaunchFacts& launch, const Execution& execution);

}  // namespace lanewise::measure
