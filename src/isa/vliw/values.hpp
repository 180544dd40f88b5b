#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/vliw/program.hpp"

namespace lanewise::vliw {

// What an ALU operand reads.
struct Source {
  std::string name;  // a register as written, a forwarded result's name, a constant's place or a literal's value
  bool negated = false, absolute = false;
  std::optional<std::uint32_t> bits;    // of a literal
  std::optional<std::size_t> producer;  // the instruction that made it, where the listing shows that
};

struct Values {
  std::string group;   // its number as printed, or else counted from the start
  std::string result;  // the name by which later groups' PV or PS operands are shown
  std::vector<Source> sources;
};

// Resolves PV, PS, constants and literals. One for each instruction; empty for all but ALU slots.
std::vector<Values> resolve_values(const Program& program);

// LDS writes and barriers have none.
bool has_destination(const Instruction& instruction);

}  // namespace lanewise::vliw
