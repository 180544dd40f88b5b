#pragma once

#include <span>
#include <vector>

#include "isa/amd/code.hpp"
#include "isa/vliw/values.hpp"

namespace lanewise::vliw {

std::vector<amd::Loop> find_loops(const Program& program, std::span<const Values> values);

}  // namespace lanewise::vliw
