#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "results/report.hpp"

namespace lanewise::results {

struct Comparison;

void write_json(const Report& report, const std::function<void(std::string_view)>& sink);
void write_json(const Comparison& comparison, const std::function<void(std::string_view)>& sink);

// Reads what write_json wrote, in this release or an earlier one. `name` is the file's, for messages.
Report read_json(std::string_view text, const std::string& name);

}  // namespace lanewise::results
