#pragma once

#include <string>

#include "report/write.hpp"
#include "results/diff/comparison.hpp"

namespace lanewise::report {

std::string render(const results::Comparison& comparison, const Options& options);

std::string comparison_text(const results::Comparison& comparison, const Options& options);

}  // namespace lanewise::report
