#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/amd/code.hpp"
#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

// The access that each instruction makes, if any.
std::vector<std::optional<amd::Access>> find_accesses(const Function& function);

// The operands that add up to its address, without the constant offset.
std::vector<std::string> address_operands(const Instruction& instruction);

// The registers that it loads into or stores from.
std::string data_operand(const Instruction& instruction);

}  // namespace lanewise::gcn
