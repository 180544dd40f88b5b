#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/kernel.hpp"
#include "session/analyze_options.hpp"

namespace lanewise::session {

// The kernels of an AMD listing, binary or source. None where the input is not AMD's, which is found out quickly.
std::optional<std::vector<results::Kernel>> analyze_amd(const std::string& path, std::span<const std::byte> bytes,
                                                        const AnalyzeOptions& options);

}  // namespace lanewise::session
