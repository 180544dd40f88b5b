#pragma once

#include <optional>
#include <string>

#include "isa/amd/code.hpp"
#include "isa/gcn/function.hpp"

namespace lanewise::gcn {

// The instruction in plain words.
std::string meaning(const Instruction& instruction, const std::optional<amd::Access>& access);

}  // namespace lanewise::gcn
