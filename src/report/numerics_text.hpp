#pragma once

#include <string>
#include <vector>

#include "report/text_style.hpp"
#include "results/launch.hpp"

namespace lanewise::report {

// The launches of a `numerics` report: for each kernel, the one with most to tell.
std::vector<std::string> numerics_sections(const Style& style,
                                           const std::vector<results::Shared<results::Launch>>& launches);

}  // namespace lanewise::report
