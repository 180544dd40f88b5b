#include "exec/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exec/families.hpp"
#include "exec/program_builder.hpp"

namespace lanewise::exec {

using sass::OperandKind;

Lowering::Lowering(ProgramBuilder& builder, std::uint32_t index)
    : Lowering(builder, index, builder.program.code->instructions[index]) {}

Lowering::Lowering(ProgramBuilder& builder, std::uint32_t index, const sass::Instruction& substitute)
    : builder_(builder), instruction_(substitute), index_(index) {}

int Lowering::sm_version() const { return builder_.program.code->sm_version; }

bool Lowering::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Lowering::take_one_of(std::initializer_list<std::string_view> choices) {
  for (std::size_t at = 0; at < instruction_.modifiers.size(); ++at) {
    const auto* choice = std::find(choices.begin(), choices.end(), instruction_.modifiers[at]);
    if (choice == choices.end() || (taken_modifiers_ >> at & 1) != 0) continue;
    taken_modifiers_ |= std::uint64_t{1} << at;
    return static_cast<int>(choice - choices.begin());
  }
  return std::nullopt;
}

void Lowering::ignore(std::initializer_list<std::string_view> modifiers) {
  while (take_one_of(modifiers)) {
  }
}

Join Lowering::take_join() { return static_cast<Join>(take_one_of({"AND", "OR", "XOR"}).value_or(0)); }

const sass::Operand& Lowering::peek() const {
  if (operands_left() == 0) refuse("a form with so few operands");
  return instruction_.operands[next_operand_];
}

const sass::Operand& Lowering::next() {
  const sass::Operand& operand = peek();
  ++next_operand_;
  return operand;
}

bool Lowering::next_is_predicate() const {
  return operands_left() > 0 &&
         (peek().kind == OperandKind::kPredicate || peek().kind == OperandKind::kUniformPredicate);
}

Slot Lowering::target(const sass::Operand& operand, int words) {
  const bool is_uniform = operand.kind == OperandKind::kUniformRegister;
  if (!is_uniform && operand.kind != OperandKind::kRegister) refuse("this kind of operand");
  if (operand.index == sass::kZeroRegister && words <= kWidestOperand) return kDiscard;
  const int end = operand.index + words;
  if (operand.index < 0 || end > (is_uniform ? kUniformRegisters : sass::kZeroRegister))
    refuse("a register past the last");
  std::uint32_t& used = is_uniform ? builder_.program.uniform_registers : builder_.program.registers;
  used = std::max(used, static_cast<std::uint32_t>(end));
  return word(is_uniform ? kFirstUniformRegister : kFirstRegister, operand.index);
}

Slot Lowering::bits(const sass::Operand& operand, int words) {
  const auto literal = [&](std::uint64_t value) {
    if (words > 2) refuse("so wide an immediate");
    return words == 1 ? constant(static_cast<std::uint32_t>(value)) : constant64(value);
  };
  switch (operand.kind) {
    case OperandKind::kInteger: return literal(operand.integer);
    case OperandKind::kSymbol: {
      const auto address = builder_.resolve(operand.name);
      if (!address) refuse(fmt::format("the symbol {}, which the module does not define,", operand.name));
      return literal((*address + operand.integer) >> (operand.part == sass::SymbolPart::kHigh32 ? 32 : 0));
    }
    case OperandKind::kConstant: {
      if (operand.base != sass::kZeroRegister || operand.uniform_base != sass::kZeroRegister)
        refuse("an indexed constant");
      if (operand.symbolic || operand.index < 0 || operand.index >= kConstantBanks) refuse("this constant");
      std::vector<Program::Constant> slots;
      slots.reserve(words);
      for (int at = 0; at < words; ++at)
        slots.push_back(
            {static_cast<std::uint32_t>(operand.integer + 4 * at), operand.index, builder_.program.section_of(index_)});
      return builder_.pool(slots);
    }
    default: {
      const Slot slot = target(operand, words);
      return slot == kDiscard ? kZero : slot;
    }
  }
}

Slot Lowering::constant(std::uint32_t value) { return value == 0 ? kZero : builder_.pool({{value}}); }

Slot Lowering::constant64(std::uint64_t value) {
  return builder_.pool({{static_cast<std::uint32_t>(value)}, {static_cast<std::uint32_t>(value >> 32)}});
}

Slot Lowering::temporary(int words) {
  temporaries_ += words;
  if (temporaries_ > kTemporaries - 2) refuse("a form that needs so many temporaries");
  return word(kFirstTemporary, temporaries_ - words);
}

Predicate Lowering::temporary_predicate() {
  const auto index = static_cast<std::uint8_t>(Predicate::kFirstTemporary + temporary_predicates_++);
  if (index >= Predicate::kCount) refuse("a form that needs so many temporaries");
  return {index};
}

Slot Lowering::source(int words) {
  const sass::Operand& operand = next();
  const bool changed = operand.kind != OperandKind::kInteger && (operand.negated || operand.inverted);
  const bool has_suffix = operand.kind != OperandKind::kSymbol && !operand.name.empty();
  if (operand.absolute || has_suffix || (changed && words > 1)) refuse("this operand modifier");
  const Slot slot = bits(operand, words);
  if (!changed) return slot;
  const Slot result = temporary();
  emit({.run = move_handler(), .to = {result}, .from = {slot}, .k = {~0U, operand.negated ? 1U : 0U}});
  return result;
}

std::uint32_t Lowering::immediate() {
  const sass::Operand& operand = next();
  if (operand.kind != OperandKind::kInteger) refuse("this kind of operand");
  return static_cast<std::uint32_t>(operand.integer);
}

namespace {

Predicate predicate_of(const sass::Operand& operand) {
  const bool is_uniform = operand.kind == OperandKind::kUniformPredicate && operand.index != sass::kTruePredicate;
  const Predicate plain{static_cast<std::uint8_t>((operand.index & 7) + (is_uniform ? Predicate::kFirstUniform : 0))};
  return operand.inverted ? !plain : plain;
}

}  // namespace

Predicate Lowering::predicate() {
  if (!next_is_predicate()) refuse("a form without its predicate");
  return predicate_of(next());
}

Predicate Lowering::predicate_target() {
  const Predicate written = predicate();
  return written.index == Predicate::kTrue ? kNoPredicate : written;
}

Predicate Lowering::guard() const { return instruction_.guard ? predicate_of(*instruction_.guard) : kAlways; }

void Lowering::emit(Op op) {
  op.guard = guard();
  if (op.guard != kAlways) op.flags |= Op::kGuarded;
  emit_unguarded(op);
}

void Lowering::emit_unguarded(Op op) {
  op.instruction = index_;
  if (uniform_) op.flags |= Op::kUniform;
  builder_.program.ops.push_back(op);
}

void Lowering::move(Slot to, Slot from, int words) {
  for (int at = 0; at < words; ++at) emit({.run = move_handler(), .to = {word(to, at)}, .from = {word(from, at)}});
}

void Lowering::emit_control(Op op) {
  op.flags = Op::kEndsRun;
  emit(op);
}

void Lowering::refuse(std::string_view what) const { throw Refusal{std::string(what)}; }

void Lowering::apply(void (*rule)(Lowering&), bool uniform) {
  if (instruction_.modifiers.size() > 32) refuse("a form with so many modifiers");
  uniform_ = uniform;
  const std::size_t ops_before = builder_.program.ops.size();
  rule(*this);
  for (std::size_t at = 0; at < instruction_.modifiers.size(); ++at)
    if ((taken_modifiers_ >> at & 1) == 0) refuse(fmt::format("the modifier .{}", instruction_.modifiers[at]));
  if (operands_left() > 0) refuse("a form with so many operands");
  // A guard is counted at an instruction's first operation.
  if (instruction_.guard && builder_.program.ops.size() == ops_before) emit({.run = [](const Op&, Warp&, LaneMask) {}});
}

}  // namespace lanewise::exec
