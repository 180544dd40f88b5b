#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace lanewise::results {

// A note is a real flaw that costs no time.
enum class Severity : std::uint8_t { kError, kWarning, kNote };
LANEWISE_ENUM_NAMES(Severity, "error", "warning", "note")

// One flaw at one source line or, without line information, at one instruction.
struct Finding {
  std::string rule;  // "bank-conflict"
  Severity severity = Severity::kWarning;
  std::string file;
  int line = 0;
  std::vector<std::uint32_t> instructions;  // into Listing::instructions; none where it concerns the whole launch
  std::string evidence;                     // whole sentences, like `fix`
  std::string fix;
  std::optional<double> speedup;  // the launch's predicted time over its time without this cost
  LANEWISE_FIELDS(rule, severity, file, line, instructions, evidence, fix, speedup)
};

// Null where there is none.
inline const Finding* first_error(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings)
    if (finding.severity == Severity::kError) return &finding;
  return nullptr;
}

inline bool has_error(const std::vector<Finding>& findings) { return first_error(findings) != nullptr; }

}  // namespace lanewise::results
