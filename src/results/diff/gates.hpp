#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/diff/comparison.hpp"

namespace lanewise::results {

// One condition of --fail-on.
struct Gate {
  enum class Kind : std::uint8_t {
    kFinding,     // local-memory, error, warning
    kCodeChange,  // narrower-access
    kWorsening,   // registers, time>5%
    kLimit,       // registers>64, occupancy<50
  };

  std::string text;  // as it was given
  Kind kind = Kind::kFinding;
  std::string name;
  bool upward = true;  // it trips on more, not on less
  double amount = 0;   // a share for kWorsening, a value for kLimit

  bool needs_baseline() const { return kind == Kind::kCodeChange || kind == Kind::kWorsening; }
};

// Each text may list several, separated by commas. Throws where one is not understood.
std::vector<Gate> parse_gates(const std::vector<std::string>& texts);

// A sentence for each trip. A gate that cannot be judged trips too: no kernels, a kernel on one side only, a run that
// ended early, a figure that the report lacks. Against a baseline, only new findings count.
std::vector<std::string> tripped_gates(const std::vector<Gate>& gates, const Comparison& comparison);
std::vector<std::string> tripped_gates(const std::vector<Gate>& gates, const Report& report);

}  // namespace lanewise::results
