#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/report.hpp"

namespace lanewise::report {

// The report with only the metrics that ncu's --metrics would give: each pattern is a name, a name without its
// suffixes, or "regex:" and an expression. A note names each pattern that matches nothing.
results::Report with_metrics(const results::Report& report, const std::vector<std::string>& patterns);

// Throws where a pattern is no valid expression.
void check_metric_patterns(const std::vector<std::string>& patterns);

std::string_view unit_of(std::string_view metric);  // as ncu --print-units base names it
std::string metric_text(double value);              // whole, or with two decimals

}  // namespace lanewise::report
