#pragma once

#include <vector>

#include "measure/timing/memory_path.hpp"
#include "measure/timing/workload.hpp"

namespace lanewise::measure {

// What came of running a Workload on one SM.
struct SmRun {
  struct Progress {
    double cycles = 0, instructions = 0;
  };

  Progress end;
  Progress steady_from, steady_to;                  // a stretch between filling up and running out of blocks
  bool is_complete = true;                          // otherwise it stopped at `end`, with warps still running
  double warp_cycles = 0;                           // summed over the lives of its warps
  double active_cycles = 0;                         // with at least one block
  double issue_cycles = 0;                          // for the mean scheduler
  std::array<double, kUnits.size()> unit_cycles{};  // likewise, or for the SM where they share the unit
  std::vector<StallCycles> stalls;                  // by instruction
  std::vector<double> issued;                       // likewise
  PathTotals memory;
};

// Issues each warp's instructions under their control codes, through the SM's units and its path to memory.
SmRun simulate_sm(const gpu::Gpu& gpu, const Workload& work, std::uint64_t l1_bytes);

}  // namespace lanewise::measure
