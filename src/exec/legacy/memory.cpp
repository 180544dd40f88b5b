// Moves, special registers and memory.

#include <algorithm>

#include "base/scan.hpp"
#include "exec/executor.hpp"
#include "exec/legacy/translator.hpp"
#include "isa/sass/generation.hpp"

namespace lanewise::exec::legacy {
namespace {

// Fermi keeps the top of the stack in a constant bank of its own.
void rewrite_move(Rewrite& old) {
  sass::Operand& source = old.operand(1);
  if (old.sm_version() < 30 && source.kind == sass::OperandKind::kConstant && source.index == 1 &&
      source.integer == sass::generation(old.sm_version()).stack_top)
    source = {.kind = sass::OperandKind::kInteger, .integer = kStackTop};
  old.keep();
}

void rewrite_special_register(Rewrite& old) {
  std::string& name = old.operand(1).name;
  std::transform(name.begin(), name.end(), name.begin(), [](char c) { return scan::is_lower(c) ? c - 'a' + 'A' : c; });
  old.become(name.starts_with("SR_CLOCK") ? "CS2R.32 A, B" : "S2R A, B");
}

void rewrite_access(Rewrite& old) {
  if (old.instruction.mnemonic == "LDU") old.instruction.mnemonic = "LD";
  while (old.take("CA CG CS CI CT WB WT T P")) {
  }
  if (old.take("CV")) old.instruction.modifiers.emplace_back("STRONG");
  old.keep();
}

void rewrite_fence(Rewrite& old) {
  if (old.take("GL")) old.instruction.modifiers.emplace_back("GPU");
  old.keep();
}

}  // namespace

RewriteRules memory_rewrites() {
  static constexpr RewriteRule kRules[] = {
      {"MOV", rewrite_move},
      {"S2R CS2R", rewrite_special_register},
      {"LD LDU LDG LDL LDS LDC ST STG STL STS ATOM ATOMS RED", rewrite_access},
      {"MEMBAR", rewrite_fence},
      {"TEXDEPBAR", [](Rewrite& old) { old.become("DEPBAR"); }},
      {"DEPBAR CCTL CCTLL CCTLT", [](Rewrite& old) { old.keep(); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::legacy
