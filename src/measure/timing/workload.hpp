#pragma once

#include <vector>

#include "measure/caches/l2_traffic.hpp"
#include "measure/timing/step.hpp"
#include "measure/timing/trace.hpp"
#include "measure/timing/what_if.hpp"

namespace lanewise::measure {

// How one instruction's requests fare in the launch as a whole.
struct Demand {
  L2Outcome per_sector;       // for each sector that it asks of L1
  float atomic_passes = 1;    // for each sector, since lanes at one address take turns
  bool is_unsampled = false;  // none of its lines was sampled, so it is taken to find L2 as empty as it began
  // In a WhatIf, a request keeps this share of its sectors or wavefronts, of which `l1_miss_share` miss L1.
  float ideal_share = 1;
  float l1_miss_share = 1;
};

// What the busiest SM is given to do.
struct Workload {
  std::vector<Step> steps;
  std::vector<Demand> demands;  // parallel to `steps`
  std::vector<const BlockTrace*> blocks;
  std::size_t distinct_blocks = 0;  // those after them repeat a trace, as if on other data
  std::uint32_t blocks_per_sm = 0;

  double sms_alike = 1;         // the chip's work, in multiples of this SM's
  double hot_atomic_share = 0;  // cycles of the most contended L2 slice for each pass of an atomic, anywhere
  std::uint64_t most_instructions = 0;
  bool starts_cold = true;
};

// With no blocks as yet.
Workload workload_of(const LaunchFacts& launch, const Execution& execution, const L2Totals& l2,
                     std::vector<Step> steps);

void apply(const WhatIf& change, const gpu::Gpu& gpu, const Execution& execution,
           const std::vector<double>& l1_miss_shares, Workload& work);

struct DramTotals {
  double read_bytes = 0, written_bytes = 0;
};
DramTotals dram_totals(const Workload& work, const Execution& execution);

}  // namespace lanewise::measure
