// Arithmetic in about twice the precision, beside the kernel's own. Each value has an error term of its own format,
// and their sum is the precise value. The terms of both kinds of half are bf16, for its range.
#pragma once

#include <array>
#include <cstdint>

#include "exec/float/format.hpp"
#include "exec/lanes.hpp"

namespace lanewise::exec {

// An operand, in one register or two. `keep` and `flip` are as in Real.
struct Tracked {
  const Lanes* value;
  const Lanes* error;
  std::uint32_t keep, flip;
};

// What a * b + c came to.
struct SumFacts {
  LaneMask differs = 0;  // if the product is rounded first
  LaneMask far = 0;      // by more than 2 ulps
  LaneMask not_finite = 0;
  std::uint32_t runs = 0, differing = 0;
  std::uint32_t bits_lost = 0, most_bits_lost = 0;  // to cancellation: in all lanes, and in the worst
};

// Sets the error term of a * b + c in `lanes`.
using SumTracker = SumFacts (*)(const std::array<Tracked, 3>& operands, LaneMask lanes, Lanes* error);
SumTracker sum_tracker(Format format);

}  // namespace lanewise::exec
