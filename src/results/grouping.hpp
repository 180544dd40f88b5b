#pragma once

#include <cstdint>
#include <vector>

#include "results/report.hpp"

namespace lanewise::results {

// The launches of one kernel.
struct LaunchGroup {
  Shared<Launch> slowest;
  std::uint64_t launches = 0, shapes = 0, reused = 0;
  double nanoseconds = 0;         // of all of them
  std::vector<Finding> findings;  // one for each rule and line: the slowest launch's, where it has it
};

// One finding for each rule and line: that of the first launch that has it.
std::vector<Finding> merged_findings(const std::vector<Shared<Launch>>& launches);

// In the order of their first launches.
std::vector<LaunchGroup> group_by_kernel(const std::vector<Shared<Launch>>& launches);

// A finding, and the kernel that it was found in.
struct KernelFinding {
  Finding finding;
  std::string kernel;  // mangled
  Shared<Listing> listing;
  bool suppressed = false;
};

// One for each kernel, rule and line, of launches and of analysed kernels alike.
std::vector<KernelFinding> all_findings(const Report& report);

// The program's launches, then those that `analyze` made.
std::vector<Shared<Launch>> all_launches(const Report& report);

}  // namespace lanewise::results
