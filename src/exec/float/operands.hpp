// The operands and modifiers that floating-point instructions have in common.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "exec/float/format.hpp"
#include "exec/lowering.hpp"

namespace lanewise::exec {

// An operand whose value is (word & keep) ^ flip, for the word that holds its sign.
struct Real {
  Slot slot = kZero;
  std::uint32_t keep = ~0U, flip = 0;
  int words = 1;

  bool changed() const { return keep != ~0U || flip != 0; }
};

// The bits of an immediate. A NaN's payload is not in the listing's text, and is taken from the encoding.
std::uint64_t immediate_bits(const Lowering& in, const sass::Operand& operand, Format format);

// An operand, whatever its suffix. In a format of 16 bits, a pair.
Real real(Lowering& in, const sass::Operand& operand, Format format);
// The next operand, which must have no suffix.
Real take_real(Lowering& in, Format format);
// A slot that holds the operand's value.
Slot applied(Lowering& in, Real value);
// The next operand, with the byte or half that its suffix names moved to the bottom.
Slot take_part(Lowering& in, std::optional<Format> format);

// Gives an operation these sources, with each one's keep and flip in k[2 * n] and k[2 * n + 1].
void set_sources(Op& op, std::initializer_list<Real> sources);
bool changes_sources(const Op& op);

Rounding take_rounding(Lowering& in);
Rounding take_integer_rounding(Lowering& in);
std::optional<Format> take_format(Lowering& in);
// Emits an operation that is to run with the CPU in this rounding mode.
void emit_rounded(Lowering& in, Rounding rounding, const Op& op);

enum ExtremeOption : std::uint32_t { kPreferNan = 1, kXorSign = 2, kFlushSubnormals = 4 };
std::uint32_t take_extreme_options(Lowering& in);

// The orderings for which a comparison holds.
enum Relation : std::uint32_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
std::uint32_t take_relation(Lowering& in);

// The lanes in each ordering.
struct Ordering {
  LaneMask less = 0, equal = 0, greater = 0;

  LaneMask where(std::uint32_t relation) const {
    const auto given = [&](Relation bit, LaneMask lanes) { return (relation & bit) != 0 ? lanes : 0; };
    return given(kLess, less) | given(kEqual, equal) | given(kGreater, greater) |
           given(kUnordered, ~(less | equal | greater));
  }
};

}  // namespace lanewise::exec
