#pragma once

#include <string>
#include <vector>

#include "report/write.hpp"
#include "results/kernel.hpp"

namespace lanewise::report {

// What `analyze` says of each kernel or, where it has an explanation, what `explain` does. Very many make one table.
std::vector<std::string> kernel_sections(const std::vector<results::Kernel>& kernels, const Options& options);

// A row for each kernel: `analyze --list`, and the overview of many.
std::string kernel_table(const std::vector<results::Kernel>& kernels, const Options& options);

// The listing in plain words, under its source lines.
std::string explanation_text(const results::Kernel& kernel, const Options& options);

}  // namespace lanewise::report
