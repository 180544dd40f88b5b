#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/report.hpp"
#include "session/analyze_options.hpp"

namespace lanewise::session {

// Reports on each selected kernel in the files, which may be of any vendor and kind. None of their host code runs.
// There need be no file where the options hold an expression.
results::Report analyze(const std::vector<std::string>& files, const AnalyzeOptions& options);

// The same kernels with their names, architectures and resources alone. No binary is disassembled.
results::Report list_kernels(const std::vector<std::string>& files, const AnalyzeOptions& options);

// kFailed where a kernel had an error, and kUnsupported where a launch that the user set up could not run.
ExitStatus analysis_status(const results::Report& report);

}  // namespace lanewise::session
