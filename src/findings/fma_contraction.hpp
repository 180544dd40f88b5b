#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "exec/float/format.hpp"
#include "measure/numerics/outputs.hpp"
#include "results/finding.hpp"
#include "results/numerics.hpp"

namespace lanewise::findings {

// What changed when the launch ran again with some multiply-adds unfused.
struct Consequences {
  measure::Differences all;
  measure::Differences nearby;  // in the values that are stored a few operations after the line
  bool prints_otherwise = false;
  double branch_share = 0;  // the most that any branch's or guard's count moved, against its runs
};

// One line's multiply-adds that the compiler fused.
struct Contraction {
  const results::Fusion& fusion;
  exec::Format format;
  std::uint64_t runs = 0;    // in the whole launch
  bool accumulates = false;  // all of them are parts of long sums
  bool cancels = false;      // one is over 2 ulps from the unfused result in a large share of its runs
};

bool is_large_share(std::uint64_t part, std::uint64_t whole);

// In what way the fusing matters, as a clause; none where it is ordinary rounding.
std::optional<std::string> what_matters(const Contraction& line, const Consequences& seen);

// The predicted time of each fix, over the launch's own.
struct FixCosts {
  std::optional<double> unfused, kahan;
};
results::Finding fma_contraction(const Contraction& line, const std::string& what_matters, const FixCosts& costs,
                                 bool origin_settled);

}  // namespace lanewise::findings
