// What a launch left in memory, against its precise values and against another run's.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "measure/numerics/steps.hpp"
#include "measure/numerics/written_memory.hpp"
#include "results/numerics.hpp"

namespace lanewise::measure {

// How values as built differ from those of another run. A value that is `far` is also in at most one later count.
struct Differences {
  std::uint64_t values = 0, differing = 0;
  std::uint64_t far = 0;                                            // by more than 2 ulps
  std::uint64_t not_finite_as_built = 0, not_finite_otherwise = 0;  // and not alike in the other
  std::uint64_t zero_as_built = 0, zero_otherwise = 0;
  std::uint64_t gross = 0;     // in sign, or by a factor of two
  std::uint64_t integers = 0;  // and whatever else is no floating-point value

  Differences& operator+=(const Differences& other);
};

// Memory holds the other run's results. Gives the differences for each of Plan::stored_words.
std::vector<Differences> compare_outputs(const Plan& plan, const WrittenMemory& memory);

// Memory holds the unfused run's results.
std::vector<results::OutputBuffer> describe_outputs(const Plan& plan, const WrittenMemory& memory,
                                                    const std::function<std::string(const exec::Allocation&)>& name_of);

}  // namespace lanewise::measure
