#pragma once

#include <cstdint>
#include <vector>

namespace lanewise::measure {

// Costs to take out of a launch before it is predicted again. Lists hold indices into sass::Code::instructions.
struct WhatIf {
  std::vector<std::uint32_t> ideal_accesses;  // take only their ideal sectors or wavefronts
  std::vector<std::uint32_t> removed;
  std::vector<std::uint32_t> cheap;        // cost what an fp32 FMA does
  std::vector<std::uint32_t> uncontended;  // atomics that meet no others at their addresses
  std::vector<std::uint32_t> converged;    // run with full warps, and so less often
  std::vector<std::uint32_t> repeated;     // each entry issues once more, depending on itself
  std::uint32_t blocks_per_sm = 0;         // 0 keeps the launch's own
  bool even_waves = false;                 // the work is spread evenly over every SM
};

}  // namespace lanewise::measure
