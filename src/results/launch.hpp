#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "base/fields.hpp"
#include "results/figures.hpp"
#include "results/finding.hpp"
#include "results/listing.hpp"
#include "results/metrics.hpp"
#include "results/numerics.hpp"
#include "results/timing.hpp"

namespace lanewise::results {

// One warp's request, typical of its instruction.
struct AccessSample {
  std::uint32_t instruction = 0;
  std::string space;        // "global" or "shared"
  std::uint32_t bytes = 0;  // for each lane
  std::string pattern;      // "stride of 32 bytes"
  // For each lane, its address counted from a 128-byte boundary; -1 where the lane takes no part.
  std::vector<std::int64_t> addresses;
  LANEWISE_FIELDS(instruction, space, bytes, pattern, addresses)
};

struct LineFigures {
  std::string file;
  int line = 0;
  Figures figures;
  std::map<std::string, double> stall_cycles;  // predicted, by Nsight Compute's name for the reason
  LANEWISE_FIELDS(file, line, figures, stall_cycles)
};

// Where in the code a launch did its work.
struct Breakdown {
  static constexpr std::string_view kTable = "breakdowns";

  std::vector<LineFigures> lines;     // those that ran, by file and line
  std::vector<Figures> instructions;  // parallel to Listing::instructions
  std::vector<AccessSample> accesses;
  LANEWISE_FIELDS(lines, instructions, accesses)
};

// What a block takes of an SM, and how many fit.
struct Resources {
  std::uint32_t registers = 0;
  std::uint32_t static_shared_bytes = 0, dynamic_shared_bytes = 0, stack_bytes = 0;
  std::uint32_t blocks_per_sm = 0;
  double occupancy_percent = 0;
  std::string limiter;  // "warps", "blocks", "registers", "shared memory" or "barriers"
  double waves = 0;
  LANEWISE_FIELDS(registers, static_shared_bytes, dynamic_shared_bytes, stack_bytes, blocks_per_sm, occupancy_percent,
                  limiter, waves)
};

// One launch of a kernel. It holds no serial number, so that repeats of it are equal and can share one copy.
struct Launch {
  std::string kernel;  // mangled
  Dim3 grid, block;
  std::optional<Dim3> cluster;
  bool refused = false;                         // it never ran; a finding says why
  bool reused = false;                          // its results are those of an earlier, identical launch
  std::optional<std::uint64_t> sampled_blocks;  // how many ran, where the figures are scaled up from them
  Resources resources;
  Figures totals;
  std::optional<Intensity> intensity;
  std::optional<Timing> timing;
  std::optional<Numerics> numerics;
  Metrics metrics;
  std::vector<Finding> findings;    // errors first, then by gain
  std::vector<Finding> suppressed;  // by a comment in the source
  std::vector<std::string> notes;   // whole sentences
  Shared<Listing> listing;          // may be null where refused
  Shared<Breakdown> breakdown;      // null where refused

  double nanoseconds() const { return timing ? timing->nanoseconds : 0; }
  LANEWISE_FIELDS(kernel, grid, block, cluster, refused, reused, sampled_blocks, resources, totals, intensity, timing,
                  numerics, metrics, findings, suppressed, notes, listing, breakdown)
};

}  // namespace lanewise::results
