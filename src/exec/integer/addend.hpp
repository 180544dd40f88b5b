#pragma once

#include "exec/lowering.hpp"

namespace lanewise::exec {

// A term of a sum: (slot ^ inversion) + carry. Kept apart so that carries out of the sum come out right.
struct Addend {
  Slot slot = kZero;
  std::uint32_t inversion = 0;
  std::uint32_t carry = 0;
};

inline Addend addend(Lowering& in, int words = 1) {
  const sass::Operand& operand = in.peek();
  if (operand.kind == sass::OperandKind::kInteger || !(operand.negated || operand.inverted)) return {in.source(words)};
  return {in.bits(in.next(), words), ~0U, operand.negated ? 1U : 0U};
}

Handler pair_add_handler();
Handler word_add_handler();

// a + b without carries, as one word or as two 16-bit halves.
inline Op short_sum(Slot to, Addend a, Addend b, bool halves) {
  return {.run = halves ? pair_add_handler() : word_add_handler(),
          .to = {to},
          .from = {a.slot, b.slot},
          .k = {a.inversion, b.inversion, a.carry + b.carry}};
}

}  // namespace lanewise::exec
