// Floating-point instructions. The arithmetic is Volta's; the spelling differs.

#include <bit>

#include "exec/legacy/translator.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec::legacy {
namespace {

// Early disassemblers print an immediate's bits: the top 20, unless the instruction has room for 32.
void read_immediates(Rewrite& old) {
  const bool is_double = opcode(old.instruction).category == sass::Category::kFp64;
  const bool is_whole = old.instruction.text.find("32I") != std::string::npos;
  for (sass::Operand& operand : old.instruction.operands) {
    if (operand.kind != sass::OperandKind::kInteger) continue;
    const auto bits = static_cast<std::uint32_t>(operand.integer),
               top = is_whole || bits >> 20 != 0 ? bits : bits << 12;
    const double value = is_double ? std::bit_cast<double>(std::uint64_t{top} << 32) : std::bit_cast<float>(top);
    operand = {.kind = sass::OperandKind::kFloat, .real = operand.negated ? -value : value};
  }
}

void rewrite_arithmetic(Rewrite& old) {
  read_immediates(old);
  old.take("DIVIDE");
  old.keep();
}

// FSET and DSET.
void rewrite_real_set(Rewrite& old) {
  read_immediates(old);
  const bool as_float = old.take("BF");
  old.become(old.instruction.mnemonic + 'P' + old.take_the_rest() + " UP2, PT, B, C, D");
  old.become(as_float ? "SEL A, 0x3f800000, RZ, UP2" : "SEL A, 0xffffffff, RZ, UP2");
}

void rewrite_real_selection(Rewrite& old) {
  read_immediates(old);
  old.become("FSETP" + old.take_the_rest() + ".AND UP2, PT, D, RZ, PT");
  old.become("FSEL A, B, C, UP2");
}

// Adding -0 applies an operand's sign and bars, and changes no number.
void rewrite_double_extremum(Rewrite& old) {
  read_immediates(old);
  old.become("DADD UR0, B, -RZ");
  old.become("DADD UR2, C, -RZ");
  old.become("DSETP.GT.XOR UP2, PT, UR0, UR2, D");
  old.become("DSETP.NUM.AND UP2, PT, UR0, UR0, UP2");
  old.become("DSETP.NAN.OR UP2, PT, UR2, UR2, UP2");
  old.become("SEL.64 A, UR0, UR2, UP2");
}

// RRO put an argument in the fixed-point form that MUFU took. Volta's MUFU takes it as it is, or in revolutions.
void rewrite_range_reduction(Rewrite& old) {
  read_immediates(old);
  old.become(old.take_one_of("SINCOS EX2") == "SINCOS" ? "FMUL.RZ A, B, 0.15915493667125701904" : "FADD A, B, -RZ");
}

// Between equal types, F2F rounds to a whole number, or only applies a sign, bars or .SAT.
void rewrite_real_conversion(Rewrite& old) {
  read_immediates(old);
  const sass::ConversionTypes types = sass::conversion_types(old.instruction);
  if (types.to != types.from) return old.keep();
  const std::string type = old.take_one_of("F16 F32 F64");
  old.take(type);
  old.take("PASS");
  if (type == "F16") old.refuse("a conversion from half to half");
  if (old.take("ROUND") || !modifier_among(old.instruction, "FLOOR CEIL TRUNC").empty())
    return old.become((type == "F64" ? "FRND.F64" : "FRND") + old.take_the_rest() + " A, B");
  old.become((type == "F64" ? "DADD" : "FADD") + old.take_the_rest() + " A, B, -RZ");
}

void rewrite_real_to_integer(Rewrite& old) {
  read_immediates(old);
  const sass::ConversionTypes types = sass::conversion_types(old.instruction);
  if (types.from != "F64" && !types.to.ends_with("64")) old.instruction.modifiers.emplace_back("NTZ");
  old.keep();
}

}  // namespace

RewriteRules float_rewrites() {
  static constexpr RewriteRule kRules[] = {
      {"FADD FMUL FFMA FMNMX FSETP FCHK MUFU DADD DMUL DFMA DSETP", rewrite_arithmetic},
      {"FSET DSET", rewrite_real_set},
      {"FCMP", rewrite_real_selection},
      {"DMNMX", rewrite_double_extremum},
      {"RRO", rewrite_range_reduction},
      {"F2F", rewrite_real_conversion},
      {"F2I", rewrite_real_to_integer},
      {"HADD2 HMUL2 HFMA2 HSETP2 HSET2", [](Rewrite& old) { old.keep(); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::legacy
