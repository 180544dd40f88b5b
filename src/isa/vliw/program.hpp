#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/vliw/opcodes.hpp"

namespace lanewise::vliw {

// A control-flow instruction, a fetch, or one slot of an ALU group.
struct Instruction {
  Kind kind = Kind::kControl;
  std::string mnemonic;
  const Opcode* opcode = nullptr;     // null where it is unknown
  std::vector<std::string> operands;  // the destination first; of a control-flow instruction, every word
  std::string text;                   // without its number and slot
  std::optional<std::uint64_t> number;
  char slot = 0;  // x, y, z, w or t
  bool starts_group = false;
  bool masked = false;  // its result goes only to the next group

  bool is(Role role) const { return opcode && opcode->role == role; }
};

struct Program {
  std::string name;
  std::string architecture;  // the oldest that has all that the text shows
  bool from_llvm = false;
  std::vector<Instruction> instructions;  // a clause follows the instruction that runs it
  std::optional<std::uint32_t> registers, lds_bytes, scratch_bytes;
};

// The programs in a listing from ShaderAnalyzer, KernelAnalyzer or LLVM. Fragments with no end between them are one.
std::vector<Program> scan_programs(std::span<const std::string> lines);

}  // namespace lanewise::vliw
