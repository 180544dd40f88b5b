#pragma once

#include "runtime/program_run.hpp"

namespace lanewise::cli {

// Says on standard error how a long run is going: in one line that is redrawn on a terminal, and now and then
// elsewhere.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(const runtime::Progress& progress);

 private:
  void erase();

  double next_seconds_ = 2;
  std::uint64_t launches_shown_ = 0;
  bool drawn_ = false;
};

}  // namespace lanewise::cli
