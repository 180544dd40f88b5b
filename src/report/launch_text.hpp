#pragma once

#include <string>

#include "report/text_style.hpp"
#include "report/write.hpp"
#include "results/launch.hpp"

namespace lanewise::report {

// A launch's figures and notes, without a heading or its findings.
std::string launch_text(const results::Launch& launch, const Options& options);

// The launch by source line or by instruction, as Options::detail asks; otherwise its costliest lines.
std::string breakdown_text(const results::Launch& launch, const Options& options);

}  // namespace lanewise::report
