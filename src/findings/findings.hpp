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

// What every rule finds, with its gain, ranked.
std::vector<results::Finding> find_all(const Observation& seen, const Stopwatch& stopwatch);

// False where a fault ended the launch, whose speed then means nothing.
bool ran_to_its_end(const measure::Execution& execution);

}  // namespace lanewise::findings
