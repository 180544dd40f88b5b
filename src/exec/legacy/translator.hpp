#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "exec/lowering.hpp"
#include "isa/sass/flow.hpp"

// Fermi, Kepler, Maxwell and Pascal code. Most instructions are spelt anew as Volta's, so that their meaning is written
// once. That code has no uniform registers, and the executor keeps a word of those for each lane, so they serve here
// for the state that Volta dropped.
namespace lanewise::exec::legacy {

inline constexpr Predicate kCarry{Predicate::kFirstUniform}, kZeroFlag{Predicate::kFirstUniform + 1};  // UP0 and UP1
inline constexpr int kFirstLinkRegister = 8;  // UR0 to UR7, like UP2, are scratch

class Translator {
 public:
  // `lower_modern` applies the rule for a Volta instruction.
  Translator(const sass::Code& code, std::function<void(Lowering&)> lower_modern);

  void lower(const Lowering& original) const;

  const sass::FlowGraph& flow() const { return flow_; }
  void lower_modern(Lowering& in) const { lower_modern_(in); }

  // How many marks and calls are open at an instruction, which numbers the convergence barrier of the next.
  std::uint32_t depth_at(std::uint32_t instruction) const;
  // The routine that holds an instruction: the depth at its entry, and the register with its return address.
  struct Routine {
    std::uint32_t depth = 0;
    int link = 0;
  };
  const Routine& routine_of(std::uint32_t instruction) const;

 private:
  sass::FlowGraph flow_;
  std::function<void(Lowering&)> lower_modern_;
  std::map<std::uint32_t, Routine> routines_;  // by entry
};

// One old instruction, on its way to operations.
class Rewrite {
 public:
  Rewrite(const Translator& owner, const Lowering& original);

  const Translator& translator;
  sass::Instruction instruction;  // a rule changes it as it likes

  std::uint32_t index() const { return original_.index(); }
  int sm_version() const { return original_.sm_version(); }
  sass::Operand& operand(std::size_t at);
  bool take(std::string_view modifier);
  std::string take_one_of(std::string_view list);  // empty where it has none of them
  // What is left of its modifiers, as ".GT.AND".
  std::string take_the_rest();

  // Lowers `instruction` as it now stands.
  void keep() const { lower(instruction); }
  // Lowers a Volta instruction under the same guard. In `text`, A stands for the first operand, B for the next, ...
  void become(std::string_view text) const;
  // Lowers `instruction` by a rule of its own.
  void apply(void (*rule)(Lowering&)) const;

  [[noreturn]] void refuse(std::string_view what) const { original_.refuse(what); }

 private:
  void lower(const sass::Instruction& modern) const;

  const Lowering& original_;
};

struct RewriteRule {
  std::string_view mnemonics;  // separated by spaces
  void (*rewrite)(Rewrite&);
};
using RewriteRules = std::span<const RewriteRule>;

RewriteRules arithmetic_rewrites();
RewriteRules logic_rewrites();
RewriteRules float_rewrites();
RewriteRules memory_rewrites();
RewriteRules control_rewrites();

// What `.S` adds to any instruction.
void resume_at_mark(Rewrite& rewrite);

}  // namespace lanewise::exec::legacy
