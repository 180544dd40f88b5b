#pragma once

#include <span>
#include <vector>

#include "isa/amd/code.hpp"
#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

std::vector<amd::Loop> find_loops(std::span<const Instruction> code);

}  // namespace lanewise::gcn
