#pragma once

#include <cstdint>
#include <span>

#include "measure/timing/recording.hpp"

namespace lanewise::measure {

// One SM's time for some blocks, as the detailed simulation found it.
struct KnownTime {
  std::span<const BlockSize> blocks;
  double cycles = 0;
  double busy_cycles = 0;  // of the SM's busiest unit
};

// How many times longer the launch takes than `known`, given the sizes of all its blocks. Blocks are handed to SMs as
// places fall vacant, and each runs as fast as its longest warp and its share of the SM allow.
double unevenness(const LaunchFacts& launch, std::span<const BlockSize> all, std::uint32_t blocks_per_sm,
                  const KnownTime& known);

}  // namespace lanewise::measure
