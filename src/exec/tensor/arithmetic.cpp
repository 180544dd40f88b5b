#include "exec/tensor/arithmetic.hpp"

namespace lanewise::exec {
namespace {

std::optional<Element> take_element(Lowering& in) {
  const auto at = in.take_one_of({"F16", "BF16", "TF32", "E4M3", "E5M2", "U8", "S8", "U4", "S4"});
  return at ? std::optional(static_cast<Element>(*at)) : std::nullopt;
}

void take_types(Lowering& in, Arithmetic& how) {
  const char family = in.instruction().mnemonic.front();
  if (family == 'B') {
    const auto operation = in.take_one_of({"AND", "XOR"});
    if (!operation || !in.take("POPC")) in.refuse("this operation on bits");
    how.a = how.b = *operation == 0 ? Element::kBit : Element::kSignedBit;
    return;
  }
  if (family == 'I')
    how.saturates = in.take("SAT");
  else
    how.half_sums = in.take_one_of({"F32", "F16"}) == 1;
  how.a = take_element(in).value_or(Element::kF16);
  how.b = take_element(in).value_or(how.a);
  if (bits_of(how.a) != bits_of(how.b) || is_integer(how.a) != (family == 'I') || is_integer(how.b) != (family == 'I'))
    in.refuse("this pair of types");
}

}  // namespace

sass::MatrixShape take_shape(Lowering& in) {
  const auto shape = sass::matrix_shape(in.instruction());
  if (!shape) in.refuse("a product without its shape");
  for (const std::string& modifier : in.instruction().modifiers)
    if (modifier.find_first_not_of("0123456789x") == std::string::npos && in.take(modifier)) break;
  return *shape;
}

Arithmetic take_arithmetic(Lowering& in, const sass::MatrixShape& shape) {
  Arithmetic how{.row_groups = static_cast<std::uint8_t>(shape.m / shape.warps / 8), .sparse = in.take("SP")};
  take_types(in, how);
  const std::uint32_t bits = shape.k * bits_of(how.a), chunks = bits / kChunkBits, per_chunk = how.sparse ? 2 : 1;
  if (bits % (kChunkBits * per_chunk) != 0 || chunks == 0 || chunks > 2 * per_chunk ||
      shape.m / shape.warps != 8U * how.row_groups ||
      (how.row_groups != 2 && (how.row_groups != 1 || how.sparse || !is_integer(how.a))) ||
      (how.sparse && bits_of(how.a) == 1))
    in.refuse("this shape");
  how.chunks = chunks;

  // Only Hopper's figures are measured.
  const bool since_hopper = in.sm_version() >= 90;
  how.group_chunks = (since_hopper ? 2 : 1) * per_chunk;
  how.aligned_bits = bits_of(how.a) == 8 && in.sm_version() < 100 ? 13 : since_hopper ? 25 : 24;
  return how;
}

Slot take_registers(Lowering& in, int count) {
  const sass::Operand& operand = in.next();
  const bool is_usual = operand.name.empty() || operand.name == "ROW" || operand.name == "COL";
  if (operand.kind != sass::OperandKind::kRegister || operand.negated || operand.absolute || !is_usual)
    in.refuse("this kind of operand");
  return operand.index == sass::kZeroRegister ? kZero : in.bits(operand, count);
}

Slot take_metadata(Lowering& in, Arithmetic& how) {
  if (!how.sparse) return kZero;
  const Slot metadata = take_registers(in, 1);
  if (in.operands_left() > 0 && in.peek().kind == sass::OperandKind::kInteger) how.selector = in.immediate() & 3;
  return metadata;
}

}  // namespace lanewise::exec
