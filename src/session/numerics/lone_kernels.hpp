#pragma once

#include <string>
#include <vector>

#include "results/report.hpp"
#include "session/analyze_options.hpp"

namespace lanewise::session {

// `numerics` for kernels with no host program. Inputs that the options leave open are searched.
results::Report study_lone_kernels(const std::vector<std::string>& files, const AnalyzeOptions& options);

}  // namespace lanewise::session
