#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

class Dataflow;

enum class IdiomKind : std::uint8_t {
  kIntegerDivision,
  kIntegerModulo,
  kIntegerDivisionAndModulo,
  kDivisionByConstant,  // a multiply and shifts: cheap
  kFloatDivision,
  kFloatReciprocal,
  kFloatSquareRoot,
  kDoubleDivision,
  kDoubleReciprocal,
  kDoubleSquareRoot,
  kWideAddress,      // 64-bit address arithmetic
  kIntegerMultiply,  // Maxwell's and Pascal's three XMADs
  kDisguisedMove,    // IMAD or HFMA2
};

// Instructions that together do one operation of the source. No instruction is in two.
struct Idiom {
  IdiomKind kind = IdiomKind::kDisguisedMove;
  std::vector<std::uint32_t> instructions;  // into Code::instructions, ascending
  std::vector<std::uint32_t> subroutine;    // the compiler's routine that it calls, which other idioms may share
  std::uint32_t anchor = 0;                 // runs once each time that the operation does, on its source line
  std::uint32_t result = 0;                 // writes the value
  int bits = 32;                            // of an integer operation
};

std::string_view name(IdiomKind kind);  // "integer division"

// In the order of their first instructions.
std::vector<Idiom> find_idioms(const Code& code, const Dataflow& dataflow);
std::vector<Idiom> find_idioms(const Code& code);

}  // namespace lanewise::sass
