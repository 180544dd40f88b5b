// Before Volta a warp kept a stack: SSY, PBK, PCNT and CAL push the place where lanes will meet again, and SYNC, BRK,
// CONT and RET go there. Each depth of that stack is one of Volta's convergence barriers here.

#include <algorithm>
#include <bit>

#include "exec/block.hpp"
#include "exec/legacy/translator.hpp"
#include "exec/per_lane.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec::legacy {
namespace {

enum Field { kBarrier, kOpenBarriers, kStaysOpen };

sass::Operand literal(std::uint32_t value) { return {.kind = sass::OperandKind::kInteger, .integer = value}; }

sass::Operand link_of(const Translator::Routine& routine) {
  return {.kind = sass::OperandKind::kUniformRegister, .index = routine.link};
}

sass::Operand barrier_at(const Rewrite& old, std::uint32_t depth) {
  if (depth >= Paths().convergence.size()) old.refuse("control flow that is nested so deep");
  return literal(depth);
}

void push(const Op& op, Warp& warp, LaneMask lanes) { state(warp).paths.convergence[op.k[kBarrier]] = lanes; }

// To the instruction in from[0], leaving whatever was pushed since the barrier.
void pop(const Op& op, Warp& warp, LaneMask lanes) {
  if (lanes == 0) return;
  Paths& paths = state(warp).paths;
  for (std::uint32_t inner = op.k[kBarrier] + 1; inner < op.k[kOpenBarriers]; ++inner)
    paths.convergence[inner] &= ~lanes;
  paths.narrow(lanes, paths.pc);
  paths.pc = warp.read(op.from[0])[std::countr_zero(lanes)];
  const LaneMask members = paths.convergence[op.k[kBarrier]];
  paths.converge(op.k[kBarrier]);
  if (op.k[kStaysOpen] != 0) paths.convergence[op.k[kBarrier]] = members;
}

void emit_push(Rewrite& old, std::uint32_t depth) {
  old.instruction.operands = {barrier_at(old, depth)};
  old.apply([](Lowering& in) { in.emit({.run = push, .k = {in.immediate()}}); });
}

void emit_pop(Rewrite& old, const sass::Operand& place, std::uint32_t depth, bool stays_open) {
  old.instruction.modifiers.clear();
  old.instruction.operands = {place, barrier_at(old, depth), barrier_at(old, old.translator.depth_at(old.index())),
                              literal(stays_open ? 1 : 0)};
  old.apply([](Lowering& in) {
    in.emit_control({.run = pop, .from = {in.source()}, .k = {in.immediate(), in.immediate(), in.immediate()}});
  });
}

void refuse_condition_code(Rewrite& old) {
  std::erase_if(old.instruction.operands, [](const sass::Operand& operand) { return operand.name == "CC.T"; });
  if (!old.instruction.operands.empty() && old.operand(0).name.starts_with("CC."))
    old.refuse("a test of the condition code");
}

void rewrite_call(Rewrite& old) {
  const auto callee = old.translator.flow().target_of(old.index());
  if (!callee || *callee <= old.index()) old.refuse("a recursive call, or one out of the code at hand,");
  const Translator::Routine& routine = old.translator.routine_of(*callee);
  const sass::Operand target = old.operand(0);
  old.take("NOINC");
  old.instruction.operands = {link_of(routine), literal(old.index() + 1)};
  old.become("MOV A, B");
  emit_push(old, routine.depth - 1);
  old.instruction.operands = {target};
  old.become("BRA A");
}

void rewrite_return(Rewrite& old) {
  refuse_condition_code(old);
  const Translator::Routine& routine = old.translator.routine_of(old.index());
  if (routine.link == 0) old.refuse("a return from code that nothing here calls");
  emit_pop(old, link_of(routine), routine.depth - 1, false);
}

void rewrite_branch(Rewrite& old) {
  refuse_condition_code(old);
  old.take("LMT");
  old.keep();
}

// Fermi spells __syncthreads as a count whose result is thrown away.
void rewrite_barrier(Rewrite& old) {
  if (old.sm_version() >= 35 || !old.instruction.has("RED")) return old.keep();
  if (!is_zero(old.operand(0)) || !old.take("POPC")) old.refuse("a barrier with a result");
  old.take("RED");
  old.become(old.instruction.operands.size() > 2 && !is_predicate(old.operand(2)) ? "BAR.SYNC B, C" : "BAR.SYNC B");
}

}  // namespace

void resume_at_mark(Rewrite& old) {
  const auto mark = old.translator.flow().mark_of(old.index()), target = old.translator.flow().target_of(old.index());
  if (!mark || !target) old.refuse("a jump to a meeting point that is not at hand");
  emit_pop(old, literal(*target), old.translator.depth_at(*mark), old.instruction.mnemonic == "CONT");
}

RewriteRules control_rewrites() {
  static constexpr RewriteRule kRules[] = {
      {"SSY PBK PCNT", [](Rewrite& old) { emit_push(old, old.translator.depth_at(old.index())); }},
      {"SYNC BRK CONT", [](Rewrite& old) { refuse_condition_code(old), resume_at_mark(old); }},
      {"CAL", rewrite_call},
      {"RET", rewrite_return},
      {"BRA EXIT", rewrite_branch},
      {"BAR", rewrite_barrier},
      {"NOP", [](Rewrite& old) { old.become("NOP"); }},
      {"B2R BPT SHFL VOTE", [](Rewrite& old) { old.keep(); }},
  };
  return kRules;
}

}  // namespace lanewise::exec::legacy
