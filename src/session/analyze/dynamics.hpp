#pragma once

#include "results/kernel.hpp"
#include "session/analyze/study.hpp"

namespace lanewise::session {

// Runs the kernel, and adds the launch and its settings to `kernel`; or else a note that says why there is none.
void add_dynamic_facts(const DeepStudy& deep, const AnalyzeOptions& options, results::Kernel& kernel);

}  // namespace lanewise::session
