// The CPU's floating-point modes, on which the results of handlers depend.
#pragma once

#include <cfenv>

#include "exec/float/format.hpp"

namespace lanewise::exec {

// Rounds to nearest and keeps subnormals while it lives, whatever modes the profiled program has set.
class DefaultFloatModes {
 public:
  DefaultFloatModes();
  ~DefaultFloatModes();
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;

 private:
  std::fenv_t saved_{};
};

void set_cpu_rounding(Rounding rounding);

}  // namespace lanewise::exec
