#pragma once

#include <functional>
#include <vector>

#include "findings/observation.hpp"
#include "results/finding.hpp"

namespace lanewise::findings {

struct Stopwatch {
  double nanoseconds = 0;  // of the launch as it is
  std::function<double(const measure::WhatIf&)> nanoseconds_if;
};

// What every rule finds, with its gain, ranked. A launch that has no predicted time gets only its errors.
std::vector<results::Finding> find_all(const Observation& seen, const std::optional<Stopwatch>& stopwatch);

}  // namespace lanewise::findings
