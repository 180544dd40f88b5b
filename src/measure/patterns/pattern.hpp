#pragma once

#include <cstdint>
#include <string>

#include "exec/memory/footprint.hpp"
#include "measure/patterns/access_sampler.hpp"

namespace lanewise::measure {

enum class Shape : std::uint8_t {
  kUniform,     // one address for all lanes
  kContiguous,  // side by side, from the start of a sector
  kOffset,      // side by side, from within a sector
  kStrided,     // evenly spaced, with gaps
  kRows,        // evenly spaced runs of lanes, as a 2D block makes
  kScattered,
};

// How a request's lanes lie in memory.
struct Pattern {
  Shape shape = Shape::kScattered;
  std::uint64_t stride = 0;     // bytes from one lane to the next; for kRows, within a run
  std::uint64_t row_pitch = 0;  // kRows: bytes from one run to the next
  std::uint32_t row_lanes = 0;  // kRows
  std::uint32_t offset = 0;     // of the lowest address within its sector
};

Pattern pattern_of(const Request& request);

// The costly request that best shows the pattern.
const Request& telling_request(const SampledRequests& sampled);

// "a stride of 32 bytes between lanes"
std::string describe(const Pattern& pattern);

// The most lanes that share one address.
std::uint32_t most_lanes_at_one_address(const Request& request);

}  // namespace lanewise::measure
