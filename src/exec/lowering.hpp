#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "exec/op.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::exec {

class ProgramBuilder;

// Turns one instruction into operations. A rule takes the modifiers and operands that it models; any that it leaves
// make the instruction unsupported, so nothing is skipped in silence.
class Lowering {
 public:
  Lowering(ProgramBuilder& builder, std::uint32_t index);
  // Lowers `substitute` in the place of the instruction at `index`.
  Lowering(ProgramBuilder& builder, std::uint32_t index, const sass::Instruction& substitute);

  const sass::Instruction& instruction() const { return instruction_; }
  int sm_version() const;
  std::uint32_t index() const { return index_; }
  ProgramBuilder& builder() const { return builder_; }
  // Whether this is the uniform datapath's form of the rule's instruction, such as UIADD3 for IADD3.
  bool uniform() const { return uniform_; }

  // Takes the first modifier of this name that is still there.
  bool take(std::string_view modifier);
  // Takes the first modifier that is one of `choices`, and gives its place among them.
  std::optional<int> take_one_of(std::initializer_list<std::string_view> choices);
  // For modifiers that change no result, such as cache hints.
  void ignore(std::initializer_list<std::string_view> modifiers);
  Join take_join();

  std::size_t operands_left() const { return instruction_.operands.size() - next_operand_; }
  const sass::Operand& peek() const;
  const sass::Operand& next();
  bool next_is_predicate() const;

  // The first of `words` consecutive slots. `bits` pays no heed to an operand's sign, bars or suffix, and takes
  // integer immediates only.
  Slot target(const sass::Operand& operand, int words = 1);
  Slot bits(const sass::Operand& operand, int words = 1);
  Slot constant(std::uint32_t value);
  Slot constant64(std::uint64_t value);
  Slot temporary(int words = 1);
  Predicate temporary_predicate();

  // These take the next operand. `source` reads an integer, and applies its - or ~.
  Slot target(int words = 1) { return target(next(), words); }
  Slot source(int words = 1);
  std::uint32_t immediate();
  Predicate predicate();
  Predicate predicate_target();
  Predicate predicate_or(Predicate absent) { return next_is_predicate() ? predicate() : absent; }
  Predicate predicate_target_if_any() { return next_is_predicate() ? predicate_target() : kNoPredicate; }

  // Each operation tests the guard anew, so only the last may write one of the instruction's predicates.
  void emit(Op op);
  Predicate guard() const;
  void emit_unguarded(Op op);
  void move(Slot to, Slot from, int words = 1);
  // Emits the operation that decides where the warp goes next. It runs even where its guard is false in every lane.
  void emit_control(Op op);

  [[noreturn]] void refuse(std::string_view what) const;

  // Applies `rule`, then checks that it left nothing over.
  void apply(void (*rule)(Lowering&), bool uniform);

 private:
  ProgramBuilder& builder_;
  const sass::Instruction& instruction_;
  std::uint32_t index_;
  bool uniform_ = false;
  std::uint64_t taken_modifiers_ = 0;
  std::size_t next_operand_ = 0;
  int temporaries_ = 0;
  std::uint8_t temporary_predicates_ = 0;
};

// A rule for X serves UX as well, unless UX has its own.
struct Rule {
  std::string_view mnemonic;
  void (*lower)(Lowering&);
};
using Rules = std::span<const Rule>;

}  // namespace lanewise::exec
