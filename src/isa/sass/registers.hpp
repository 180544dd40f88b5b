#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// One numbering for every register file, for tables indexed by register. R4 is 4.
using RegisterId = std::uint16_t;
inline constexpr RegisterId kFirstUniformRegister = 256;
inline constexpr RegisterId kFirstPredicate = 512;
inline constexpr RegisterId kFirstUniformPredicate = 520;
inline constexpr RegisterId kCarryFlag = 528;  // before Volta
inline constexpr std::size_t kRegisterIds = 529;

// The id of a register or predicate operand.
RegisterId register_id(const Operand& operand);

// How many leading operands the instruction writes. The rest are its sources.
std::size_t destination_count(const Instruction& instruction);

// How many consecutive registers an operand names: 2 for a double, 4 for the data of LDG.128.
int register_count(const Instruction& instruction, std::size_t operand, int sm_version);

struct RegisterUse {
  std::vector<RegisterId> reads;  // the guard and address registers included; RZ and PT never are
  std::vector<RegisterId> writes;
};
RegisterUse registers_used(const Instruction& instruction, int sm_version);

}  // namespace lanewise::sass
