#include "exec/legacy/translator.hpp"

#include <algorithm>
#include <utility>

#include "base/scan.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/parse.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::exec::legacy {

Translator::Translator(const sass::Code& code, std::function<void(Lowering&)> lower_modern)
    : flow_(code), lower_modern_(std::move(lower_modern)), routines_{{0, {}}} {
  // The compiler puts a routine after all that call it.
  for (std::uint32_t index = 0; index < code.instructions.size(); ++index) {
    const auto callee = flow_.target_of(index);
    if (!callee || *callee <= index || opcode(code.instructions[index]).flow != sass::Flow::kCall) continue;
    const std::uint32_t depth = depth_at(index) + 1;
    Routine& routine =
        routines_.try_emplace(*callee, Routine{.link = kFirstLinkRegister + static_cast<int>(routines_.size())})
            .first->second;
    routine.depth = std::max(routine.depth, depth);
  }
}

const Translator::Routine& Translator::routine_of(std::uint32_t instruction) const {
  return std::prev(routines_.upper_bound(instruction))->second;
}

std::uint32_t Translator::depth_at(std::uint32_t instruction) const {
  std::uint32_t depth = routine_of(instruction).depth;
  for (auto mark = flow_.open_mark(instruction); mark; mark = flow_.open_mark(*mark)) ++depth;
  return depth;
}

void Translator::lower(const Lowering& original) const {
  Rewrite rewrite(*this, original);
  const bool resumes = rewrite.take("S");
  const RewriteRule* chosen = nullptr;
  for (const RewriteRules rules :
       {arithmetic_rewrites(), logic_rewrites(), float_rewrites(), memory_rewrites(), control_rewrites()})
    for (const RewriteRule& rule : rules)
      if (scan::is_one_of(rewrite.instruction.mnemonic, rule.mnemonics)) chosen = &rule;
  if (chosen == nullptr) original.refuse("the instruction");
  chosen->rewrite(rewrite);
  if (resumes) resume_at_mark(rewrite);
}

Rewrite::Rewrite(const Translator& owner, const Lowering& original)
    : translator(owner), instruction(original.instruction()), original_(original) {
  if (const sass::Opcode& row = opcode(instruction); row.known() && instruction.mnemonic.ends_with("32I"))
    instruction.mnemonic = row.base;
  for (sass::Operand& operand : instruction.operands) {
    if (operand.name != "NEG") continue;
    operand.name.clear();
    if (operand.kind == sass::OperandKind::kFloat)
      operand.real = -operand.real;
    else
      operand.negated = true;
  }
}

sass::Operand& Rewrite::operand(std::size_t at) {
  if (at >= instruction.operands.size()) refuse("a form with so few operands");
  return instruction.operands[at];
}

bool Rewrite::take(std::string_view modifier) { return !take_one_of(modifier).empty(); }

std::string Rewrite::take_one_of(std::string_view list) {
  std::string taken(modifier_among(instruction, list));
  if (!taken.empty())
    instruction.modifiers.erase(std::find(instruction.modifiers.begin(), instruction.modifiers.end(), taken));
  return taken;
}

std::string Rewrite::take_the_rest() {
  std::string rest;
  for (const std::string& modifier : std::exchange(instruction.modifiers, {})) rest += '.' + modifier;
  return rest;
}

void Rewrite::become(std::string_view text) const {
  if (!instruction.modifiers.empty()) refuse("the modifier ." + instruction.modifiers.front());
  sass::Instruction modern = sass::parse_instruction(text);
  modern.guard = instruction.guard;
  for (sass::Operand& operand : modern.operands) {
    if (operand.kind != sass::OperandKind::kName || operand.name.size() != 1) continue;
    const auto at = static_cast<std::size_t>(operand.name.front() - 'A');
    if (at >= instruction.operands.size()) refuse("a form with so few operands");
    operand = instruction.operands[at];
  }
  lower(modern);
}

void Rewrite::lower(const sass::Instruction& modern) const {
  Lowering in(original_.builder(), index(), modern);
  translator.lower_modern(in);
}

void Rewrite::apply(void (*rule)(Lowering&)) const {
  Lowering(original_.builder(), index(), instruction).apply(rule, false);
}

}  // namespace lanewise::exec::legacy
