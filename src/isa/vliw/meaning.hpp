#pragma once

#include <span>
#include <string>
#include <vector>

#include "isa/vliw/values.hpp"

namespace lanewise::vliw {

// Each instruction in plain words. `first_slots` gives, for each, the first slot of the operation that it is part of.
std::vector<std::string> meanings(const Program& program, std::span<const Values> values,
                                  std::span<const std::size_t> first_slots);

}  // namespace lanewise::vliw
