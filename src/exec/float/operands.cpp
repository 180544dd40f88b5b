#include "exec/float/operands.hpp"

#include <array>
#include <cmath>

#include "exec/float/environment.hpp"
#include "exec/float/families.hpp"
#include "exec/float/scalar.hpp"

namespace lanewise::exec {

using sass::OperandKind;

std::uint64_t immediate_bits(const Lowering& in, const sass::Operand& operand, Format format) {
  const int unwritten = format == kF64 ? 32 : 0;
  if (operand.kind == OperandKind::kInteger)
    return std::uint64_t{static_cast<std::uint32_t>(operand.integer)} << unwritten;
  if (operand.kind != OperandKind::kFloat) in.refuse("this kind of operand");
  if (!std::isnan(operand.real)) return encode(format, operand.real);
  const auto& encoding = in.instruction().encoding;
  if (encoding && format.width >= 32 && in.sm_version() >= 70) return (*encoding)[0] >> 32 << unwritten;
  return (std::signbit(operand.real) ? format.sign() : 0) | format.infinity() | format.least_normal() / 2;
}

Real real(Lowering& in, const sass::Operand& operand, Format format) {
  const int words = format == kF64 ? 2 : 1;
  if (operand.inverted) in.refuse("this operand modifier");
  if (operand.kind == OperandKind::kFloat || operand.kind == OperandKind::kInteger) {
    const std::uint64_t bits = immediate_bits(in, operand, format);
    return {.slot = words == 2 ? in.constant64(bits) : in.constant(static_cast<std::uint32_t>(bits)), .words = words};
  }
  const std::uint32_t signs = format.width == 16 ? 0x80008000 : 0x80000000;
  const Real value{in.bits(operand, words), operand.absolute ? ~signs : ~0U, operand.negated ? signs : 0, words};
  return value.slot == kZero && words == 1 ? Real{in.constant(value.flip)} : value;
}

Real take_real(Lowering& in, Format format) {
  const sass::Operand& operand = in.next();
  if (operand.kind != OperandKind::kFloat && !operand.name.empty()) in.refuse("this operand modifier");
  return real(in, operand, format);
}

namespace {

Slot applied_shifted(Lowering& in, Real value, std::uint32_t shift) {
  if (!value.changed() && shift == 0) return value.slot;
  const Slot result = in.temporary(value.words);
  in.emit({.run = value.words == 2 ? double_sign_handler() : sign_handler(),
           .to = {result},
           .from = {value.slot},
           .k = {value.keep, value.flip, shift}});
  return result;
}

}  // namespace

Slot applied(Lowering& in, Real value) { return applied_shifted(in, value, 0); }

Slot take_part(Lowering& in, std::optional<Format> format) {
  const sass::Operand& operand = in.next();
  const std::string_view suffix = operand.kind == OperandKind::kFloat ? "" : std::string_view(operand.name);
  const bool names_part = suffix.size() == 2 && suffix[1] >= '0' && suffix[1] <= '3';
  const int part_bits = !names_part ? 0 : suffix[0] == 'B' ? 8 : suffix[0] == 'H' && suffix[1] <= '1' ? 16 : 0;
  const bool has_sign =
      operand.kind != OperandKind::kInteger && (operand.negated || operand.absolute || operand.inverted);
  if ((!suffix.empty() && part_bits == 0) || (!format && has_sign)) in.refuse("this operand modifier");
  return applied_shifted(in, format ? real(in, operand, *format) : Real{in.bits(operand)},
                         names_part ? part_bits * (suffix[1] - '0') : 0);
}

void set_sources(Op& op, std::initializer_list<Real> sources) {
  op.k = {~0U, 0, ~0U, 0, ~0U, 0};
  std::size_t at = 0;
  for (const Real& source : sources) {
    op.from[at] = source.slot;
    op.k[2 * at] = source.keep;
    op.k[2 * at++ + 1] = source.flip;
  }
}

bool changes_sources(const Op& op) {
  return (op.k[0] & op.k[2] & op.k[4]) != ~0U || (op.k[1] | op.k[3] | op.k[5]) != 0;
}

Rounding take_rounding(Lowering& in) {
  return static_cast<Rounding>(in.take_one_of({"RN", "RM", "RP", "RZ"}).value_or(0));
}

Rounding take_integer_rounding(Lowering& in) {
  return static_cast<Rounding>(in.take_one_of({"ROUND", "FLOOR", "CEIL", "TRUNC"}).value_or(0));
}

std::optional<Format> take_format(Lowering& in) {
  static constexpr std::array kFormats{kF64, kF32, kTf32, kF16, kBf16, kE5M2, kE4M3, kE3M2, kE2M3, kE2M1};
  const auto at = in.take_one_of({"F64", "F32", "TF32", "F16", "BF16", "E5M2", "E4M3", "E3M2", "E2M3", "E2M1"});
  return at ? std::optional(kFormats[*at]) : std::nullopt;
}

void emit_rounded(Lowering& in, Rounding rounding, const Op& op) {
  if (rounding == Rounding::kNearest) return in.emit(op);
  const Handler set_mode = [](const Op& step, Warp&, LaneMask) { set_cpu_rounding(static_cast<Rounding>(step.k[0])); };
  in.emit({.run = set_mode, .k = {static_cast<std::uint32_t>(rounding)}});
  in.emit(op);
  in.emit({.run = set_mode, .k = {static_cast<std::uint32_t>(Rounding::kNearest)}});
}

std::uint32_t take_extreme_options(Lowering& in) {
  return (in.take("NAN") ? kPreferNan : 0U) | (in.take("XORSIGN") ? kXorSign : 0U) |
         (in.take("FTZ") ? kFlushSubnormals : 0U);
}

std::uint32_t take_relation(Lowering& in) {
  const auto relation = in.take_one_of(
      {"F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T"});
  if (!relation) in.refuse("a comparison without its relation");
  return *relation;
}

}  // namespace lanewise::exec
