#pragma once

#include "measure/timing/recording.hpp"
#include "measure/timing/sm.hpp"

namespace lanewise::measure {

struct Estimate {
  SmRun sm;
  double cycles = 0;  // from the launch of the first block to the end of the last
  double clock_hz = 0;
  double busiest_sm_scale = 1;  // the busiest SM's work, in multiples of what was simulated

  double nanoseconds(const gpu::Gpu& gpu) const {
    return gpu.performance->launch_nanoseconds() + cycles / clock_hz * 1e9;
  }
};

enum class Effort : std::uint8_t { kFull, kQuick };

// Simulates the busiest SM for as long as `effort` allows, and carries the result over to the whole launch.
Estimate estimate(const LaunchFacts& launch, const Execution& execution, const Recording& recording, Workload work,
                  Effort effort, bool even_waves = false);

}  // namespace lanewise::measure
