#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source_line.hpp"

namespace lanewise::sass {

inline constexpr int kZeroRegister = 255;  // RZ and URZ
inline constexpr int kTruePredicate = 7;   // PT and UPT

enum class OperandKind : std::uint8_t {
  kRegister,          // R4
  kUniformRegister,   // UR4
  kPredicate,         // P0
  kUniformPredicate,  // UP0
  kInteger,           // 0x10, -0x1: written in hexadecimal
  kFloat,             // 0.5, 1, -INF, +QNAN: written in decimal
  kConstant,          // c[0x0][R2+0x210]
  kAddress,           // [R2.X4+UR4+0x10], desc[UR4][R2.64+0x10]
  kBarrier,           // B0
  kTarget,            // where a branch, call or BSSY leads, within the same section
  kSymbol,            // `(vprintf), 32@lo(table), 32@hi((kernel + .L_x_1@srel)): settled by linking
  kName,              // any other word: SR_TID.X, SRZ, PR, SB0, 2D, gdesc[UR4]
};

enum class SymbolPart : std::uint8_t { kWhole, kLow32, kHigh32 };

struct Operand {
  OperandKind kind = OperandKind::kName;
  bool negated = false;   // -R0
  bool absolute = false;  // |R0|
  bool inverted = false;  // ~R0, !P0
  int index = 0;          // of the register, predicate or barrier; a constant's bank

  // For kAddress and kConstant: base * scale + uniform_base + integer.
  int base = kZeroRegister;
  int uniform_base = kZeroRegister;
  int scale = 1;
  bool wide_base = false;          // R2.64
  bool unsigned_base = false;      // R2.U32
  bool symbolic = false;           // the address of the symbol `name` is added too
  int descriptor = kZeroRegister;  // the uniform register in desc[UR4]

  SymbolPart part = SymbolPart::kWhole;
  std::int64_t integer = 0;  // an immediate, a byte offset, or a symbol's addend
  double real = 0;
  // Of a kName or kSymbol; a kTarget's label; for a register or constant, its suffix (H0_H0, B1, CC), `reuse` aside.
  std::string name;
};

// The scheduling bits that the compiler sets for an instruction.
struct ControlCode {
  std::uint8_t stall = 0;
  bool yields = false;
  std::uint8_t write_barrier = 7;  // 7 is none
  std::uint8_t read_barrier = 7;
  std::uint8_t wait_mask = 0;
  std::uint8_t reuse = 0;
};

struct Instruction {
  std::uint32_t offset = 0;  // in bytes, from the start of its section
  std::string mnemonic;      // IMAD
  std::vector<std::string> modifiers;
  std::optional<Operand> guard;
  std::vector<Operand> operands;  // as written, destinations first; `BRX R10 -0x280` has two
  std::optional<ControlCode> control;
  std::optional<std::array<std::uint64_t, 2>> encoding;  // low word first
  std::vector<std::uint32_t> indirect_targets;           // where a BRX may lead, if the listing says
  std::string text;                                      // guard to last operand
  int location = -1;                                     // into Code::locations

  bool has(std::string_view modifier) const {
    for (const std::string& own : modifiers)
      if (own == modifier) return true;
    return false;
  }
};

// A function that was placed on its own. Subroutines that the compiler appended to it belong to it.
struct Section {
  std::string name;
  std::uint32_t first_instruction = 0;
};

// A source line, followed by the calls that it was inlined into, innermost first.
using InlineStack = std::vector<SourceLine>;

// A kernel's code: its own section first, then those of separately compiled functions that it may call.
struct Code {
  int sm_version = 0;
  std::vector<Section> sections;
  std::vector<Instruction> instructions;
  std::vector<InlineStack> locations;
};

}  // namespace lanewise::sass
