#pragma once

#include <vector>

#include "isa/amd/code.hpp"
#include "results/finding.hpp"

namespace lanewise::findings {

// narrow-access, local-memory and low-occupancy, judged from AMD code alone. They carry no gain, as nothing is run.
std::vector<results::Finding> find_in_amd_code(const amd::Code& code, const gpu::AmdChip& chip);

}  // namespace lanewise::findings
