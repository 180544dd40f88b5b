#pragma once

#include <vector>

#include "results/explanation.hpp"
#include "session/analyze/study.hpp"

namespace lanewise::session {

// For each instruction, up to the padding that ends the code.
std::vector<results::ExplainedInstruction> explain(const DeepStudy& deep, bool control_codes);

}  // namespace lanewise::session
