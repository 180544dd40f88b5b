#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/report.hpp"

namespace lanewise::results {

enum class Unit : std::uint8_t { kCount, kBytes, kNanoseconds, kPercent };
LANEWISE_ENUM_NAMES(Unit, "count", "bytes", "nanoseconds", "percent")

// A figure that diffs show and gates name. Nsight Compute's metrics serve too, under their own names.
struct Measure {
  std::string_view name;
  std::string_view label;
  Unit unit = Unit::kCount;
  bool more_is_better = false;
};

inline constexpr Measure kMeasures[] = {
    {"time", "Time (predicted)", Unit::kNanoseconds},
    {"instructions", "Warp instructions"},
    {"flops", "FLOPs"},
    {"requests", "Global requests"},
    {"sectors", "Global sectors"},
    {"wavefronts", "Shared wavefronts"},
    {"local-bytes", "Local traffic", Unit::kBytes},
    {"dram-bytes", "DRAM traffic (predicted)", Unit::kBytes},
    {"registers", "Registers"},
    {"shared-bytes", "Shared memory", Unit::kBytes},
    {"stack-bytes", "Stack", Unit::kBytes},
    {"occupancy", "Occupancy", Unit::kPercent, true},
    {"launches", "Launches"},
    {"cycles", "Issue cycles of a warp"},
};

// That row of kMeasures, or a plain count of the name.
Measure measure_named(std::string_view name);
std::string value_text(const Measure& measure, double value);

// A figure over a subject's launches.
struct Spread {
  double sum = 0, lowest = 0, highest = 0;
  std::uint64_t count = 0;

  double mean() const { return lowest == highest ? lowest : sum / count; }
};

// A kernel at one launch shape: what diffs match and gates judge.
struct Subject {
  std::string program;  // set where several reports are merged
  std::string kernel;   // mangled
  std::optional<Dim3> grid, block;
  Shared<Listing> listing;
  std::vector<Finding> findings;
  std::map<std::string_view, Spread> values;  // by a measure's or a metric's name
  std::optional<Kernel> analysed;

  LANEWISE_FIELDS(program, kernel, grid, block, listing)

  std::string title() const;  // "scale <<<64, 256>>>"
};

// The signature, less what depends on the checkout's path or on the toolkit's version.
std::string stable_name(const std::string& mangled);

// With `by_program`, each report's kernels are kept apart under its program's name.
std::vector<Subject> subjects_of(const std::vector<Report>& reports, bool by_program);

}  // namespace lanewise::results
