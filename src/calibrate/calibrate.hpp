#pragma once

#include <functional>
#include <string>

namespace lanewise::calibrate {

// Builds the microbenchmarks with nvcc, runs them on the first visible GPU, and returns the text of its GPU file.
std::string measure_card(const std::function<void(const std::string&)>& tell_progress);

}  // namespace lanewise::calibrate
