#pragma once

#include <cstdint>
#include <string_view>

// AMD's R600, R700, Evergreen and Cayman.
namespace lanewise::vliw {

enum class Kind : std::uint8_t { kControl, kAlu, kFetch };

enum class Role : std::uint8_t {
  // In an ALU slot.
  kAdd,
  kMultiply,
  kMultiplyAdd,
  kDot,
  kFloat,  // compares, rounding and the like, which are no FLOPs
  kSpecial,
  kInteger,
  kIntegerMultiply,
  kConvert,
  kMove,
  kLds,
  // In a fetch clause.
  kLoad,
  kScratchLoad,
  kSample,
  // Control flow.
  kAluClause,
  kFetchClause,
  kStore,
  kScratchStore,
  kLoopStart,
  kLoopEnd,
  kFlow,
};

struct Opcode {
  std::string_view names;  // as amd::is_among reads them
  Role role;
  std::string_view meaning;  // of an ALU opcode, the value that it gives from sources {1}, {2} and {3}
};

// Null where it is unknown. Suffixes that only choose IEEE rules, scale or clamp are passed over.
const Opcode* find_opcode(Kind kind, std::string_view mnemonic);

// MUL for MUL_e, MUL_IEEE_SAT and MUL*2.
std::string_view plain_mnemonic(std::string_view mnemonic);

}  // namespace lanewise::vliw
