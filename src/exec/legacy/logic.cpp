// Logic, shifts, bit fields, comparisons and predicates.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "exec/legacy/translator.hpp"
#include "exec/per_lane.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec::legacy {
namespace {

// The truth tables of a LOP3's three inputs.
constexpr unsigned kFirst = 0xf0, kSecond = 0xcc, kThird = 0xaa;

unsigned combined(const std::string& how, unsigned a, unsigned b) {
  return (how == "OR" ? a | b : how == "XOR" ? a ^ b : how == "PASS_B" ? b : a & b) & 0xff;
}

void rewrite_logic(Rewrite& old) {
  const unsigned table = combined(old.take_one_of("AND OR XOR PASS_B"), kFirst, kSecond);
  for (sass::Operand& operand : old.instruction.operands)
    if (operand.kind == sass::OperandKind::kInteger && std::exchange(operand.inverted, false))
      operand.integer = ~operand.integer;
  if (old.operand(0).name == "CC") old.refuse("a condition code from logic");
  if (!is_predicate(old.operand(0))) return old.become(fmt::format("LOP3.LUT A, B, C, RZ, {:#x}, !PT", table));
  if (old.take("NZ")) return old.become(fmt::format("LOP3.LUT A, B, C, D, RZ, {:#x}, !PT", table));
  if (!old.take("Z")) old.refuse("this form");
  old.become(fmt::format("LOP3.LUT UP2, B, C, D, RZ, {:#x}, !PT", table));
  old.become("PLOP3.LUT A, PT, UP2, PT, PT, 0xf, 0x0");
}

void rewrite_funnel_shift(Rewrite& old) {
  const bool left = old.instruction.has("L");
  old.become("SHF" + old.take_the_rest() + (left ? ".HI A, B, C, D" : " A, B, C, D"));
}

void rewrite_right_shift(Rewrite& old) {
  const char* type = old.take("U32") ? "U32" : "S32";
  old.become(fmt::format("SHF.R{}.{}.HI A, RZ, C, B", old.take_the_rest(), type));
}

// A field is named by one operand: its length times 256, plus its position.
std::uint64_t field_mask(std::uint32_t field) { return (std::uint64_t{1} << std::min(field >> 8 & 0xff, 32U)) - 1; }
std::uint32_t field_position(std::uint32_t field) { return std::min(field & 0xff, 32U); }

void lower_extract(Lowering& in) {
  in.emit({.run = per_lane([](Lane lane) {
             const bool is_signed = lane.k(0) != 0;
             const std::int64_t whole =
                 is_signed ? static_cast<std::int32_t>(lane.from(0)) : std::int64_t{lane.from(0)};
             const std::uint64_t mask = field_mask(lane.from(1)), sign = is_signed ? mask ^ mask >> 1 : 0;
             lane.set(static_cast<std::uint32_t>(((whole >> field_position(lane.from(1)) & mask) ^ sign) - sign));
           }),
           .to = {in.target()},
           .from = {in.source(), in.source()},
           .k = {in.take("U32") ? 0U : 1U}});
}

void rewrite_extract(Rewrite& old) {
  if (old.take("BREV")) {
    auto modifiers = std::exchange(old.instruction.modifiers, {});
    old.become("BREV UR0, B");
    old.operand(1) = {.kind = sass::OperandKind::kUniformRegister};
    old.instruction.modifiers = std::move(modifiers);
  }
  old.apply(lower_extract);
}

void lower_insert(Lowering& in) {
  in.emit({.run = per_lane([](Lane lane) {
             const std::uint32_t position = field_position(lane.from(1));
             const std::uint64_t mask = field_mask(lane.from(1)) << position;
             lane.set(
                 static_cast<std::uint32_t>((std::uint64_t{lane.from(0)} << position & mask) | (lane.from(2) & ~mask)));
           }),
           .to = {in.target()},
           .from = {in.source(), in.source(), in.source()}});
}

// Fermi and Kepler count the bits that two operands share.
void rewrite_population_count(Rewrite& old) {
  if (old.instruction.operands.size() < 3) return old.keep();
  old.become("LOP3.LUT UR0, B, C, RZ, 0xc0, !PT");
  old.become("POPC A, UR0");
}

// With .X, the lower words were compared by a subtraction that left the carry (not less) and zero flags.
void compare(Rewrite& old, std::string_view operands) {
  if (!old.take("X")) return old.become(fmt::format("ISETP{} {}", old.take_the_rest(), operands));
  const std::string relation = old.take_one_of("LT LE GT GE EQ NE"), modifiers = old.take_the_rest();
  const unsigned less = ~kFirst, equal = kSecond, greater = kFirst & ~kSecond;
  const unsigned holds = relation == "LT"   ? less
                         : relation == "LE" ? ~greater
                         : relation == "GT" ? greater
                         : relation == "GE" ? ~less
                         : relation == "EQ" ? equal
                                            : ~equal;
  old.become(fmt::format("PLOP3.LUT UP2, PT, UP0, UP1, PT, {:#x}, 0x0", holds & 0xff));
  old.become(fmt::format("ISETP.{}{}.EX {}, UP2", relation, modifiers, operands));
}

void rewrite_set(Rewrite& old) {
  const bool as_float = old.take("BF");
  compare(old, "UP2, PT, B, C, D");
  old.become(as_float ? "SEL A, 0x3f800000, RZ, UP2" : "SEL A, 0xffffffff, RZ, UP2");
}

void rewrite_selection(Rewrite& old) {
  compare(old, "UP2, PT, D, RZ, PT");
  old.become("SEL A, B, C, UP2");
}

// PSETP and PSET.
void rewrite_predicate_logic(Rewrite& old) {
  const unsigned inner = combined(old.take_one_of("AND OR XOR"), kFirst, kSecond);
  const std::string outer = old.take_one_of("AND OR XOR");
  if (old.instruction.mnemonic == "PSETP")
    return old.become(fmt::format("PLOP3.LUT A, B, C, D, E, {:#x}, {:#x}", combined(outer, inner, kThird),
                                  combined(outer, ~inner, kThird)));
  const bool as_float = old.take("BF");
  old.become(fmt::format("PLOP3.LUT UP2, PT, B, C, D, {:#x}, 0x0", combined(outer, inner, kThird)));
  old.become(as_float ? "SEL A, 0x3f800000, RZ, UP2" : "SEL A, 0xffffffff, RZ, UP2");
}

}  // namespace

RewriteRules logic_rewrites() {
  static constexpr RewriteRule kRules[] = {
      {"LOP", rewrite_logic},
      {"LOP3", [](Rewrite& old) { old.take("NZ"), old.keep(); }},
      {"SHL", [](Rewrite& old) { old.take("U32"), old.become("SHF.L" + old.take_the_rest() + ".U32 A, B, C, RZ"); }},
      {"SHR", rewrite_right_shift},
      {"SHF", rewrite_funnel_shift},
      {"BFE", rewrite_extract},
      {"BFI", [](Rewrite& old) { old.apply(lower_insert); }},
      {"POPC", rewrite_population_count},
      {"ISETP", [](Rewrite& old) { compare(old, "A, B, C, D, E"); }},
      {"ISET", rewrite_set},
      {"ICMP", rewrite_selection},
      {"PSETP PSET", rewrite_predicate_logic},
      {"SEL PRMT FLO P2R R2P", [](Rewrite& old) { old.keep(); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::legacy
