#pragma once

#include <algorithm>
#include <bit>

#include "exec/lowering.hpp"
#include "exec/tensor/product.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec {

sass::MatrixShape take_shape(Lowering& in);
// Takes the modifiers that name a product's types.
Arithmetic take_arithmetic(Lowering& in, const sass::MatrixShape& shape);

// The first of `count` registers. RZ is allowed in any number, and gives kZero.
Slot take_registers(Lowering& in, int count);
// Takes the sparsity metadata and its selector, if the product is sparse.
Slot take_metadata(Lowering& in, Arithmetic& how);

// An operation keeps its Arithmetic in k[0] to k[2].
using ArithmeticWords = std::array<std::uint32_t, 3>;
inline Arithmetic arithmetic_of(const Op& op) {
  return std::bit_cast<Arithmetic>(ArithmeticWords{op.k[0], op.k[1], op.k[2]});
}
inline void set_arithmetic(Op& op, const Arithmetic& how) {
  std::ranges::copy(std::bit_cast<ArithmeticWords>(how), op.k.begin());
}

}  // namespace lanewise::exec
