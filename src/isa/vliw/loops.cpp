#include "isa/vliw/loops.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/amd/trips.hpp"

namespace lanewise::vliw {
namespace {

using amd::Effect;

constexpr const char* kPredicate = "predicate";

Effect slot_effect(const Instruction& instruction, const Values& values) {
  Effect effect{.target = std::string(1, instruction.slot)};
  std::vector<std::string> operands;
  for (const Source& source : values.sources) {
    if (source.absolute || (source.negated && !source.bits)) return effect;
    operands.push_back(source.bits ? (source.negated ? "-" : "") + std::to_string(*source.bits) : source.name);
  }
  if (operands.empty()) return effect;
  effect.left = operands.front();
  effect.right = operands.back();
  std::string_view name = instruction.mnemonic;
  if (name == "MOV") effect.kind = Effect::Kind::kCopy;
  if (name == "ADD_INT") effect.kind = Effect::Kind::kAdd;
  if (name == "SUB_INT") effect.kind = Effect::Kind::kSubtract;
  if (!name.ends_with("INT") || !(scan::skip_past(name, "SET") || scan::take(name, "PRED"))) return effect;
  std::string relation(scan::take_until(name, '_'));
  for (char& letter : relation) letter = static_cast<char>(letter - 'A' + 'a');
  if (const auto known = amd::relation_named(relation == "e" ? "eq" : relation)) {
    effect.kind = Effect::Kind::kCompare;
    effect.relation = *known;
    effect.is_unsigned = name == "UINT";
  }
  return effect;
}

// What a series of instructions does. Under a condition, nothing that they write is known.
class EffectList {
 public:
  EffectList(const Program& program, std::span<const Values> values) : program_(program), values_(values) {}

  void add(std::size_t at, bool conditional) {
    const Instruction& instruction = program_.instructions[at];
    if (instruction.kind != Kind::kAlu || instruction.starts_group) retire();
    if (instruction.kind == Kind::kFetch && !instruction.operands.empty()) add_fetch(instruction.operands[0]);
    if (instruction.kind != Kind::kAlu) return;
    const std::string slot(1, instruction.slot);
    conditional |= scan::contains(instruction.text, "Pred_sel");
    effects.push_back(conditional ? Effect{slot} : slot_effect(instruction, values_[at]));
    writes_.push_back(
        {instruction.mnemonic.starts_with("PRED") ? kPredicate : values_[at].result, Effect::Kind::kCopy, slot});
  }

  std::vector<Effect> effects;

 private:
  void retire() {
    effects.insert(effects.end(), writes_.begin(), writes_.end());
    writes_.clear();
  }

  // R1.xy__ or T1.XY
  void add_fetch(std::string_view destination) {
    const std::string name = std::string(scan::take_until(destination, '.')) + '.';
    for (std::size_t channel = 0; channel < 4; ++channel) {
      const char letter = scan::peek(destination, channel);
      if (scan::is_upper(letter)) effects.push_back({name + letter});
      if (!program_.from_llvm && letter != '_') effects.push_back({name + "xyzw"[channel]});
    }
  }

  const Program& program_;
  std::span<const Values> values_;
  std::vector<Effect> writes_;
};

int stack_change_after(const Instruction& control) {
  const std::string& mnemonic = control.mnemonic;
  if (mnemonic == "ALU_POP2_AFTER") return -2;
  if (mnemonic == "ALU_POP_AFTER" || mnemonic == "POP" || control.is(Role::kLoopEnd)) return -1;
  return mnemonic == "ALU_PUSH_BEFORE" || mnemonic == "PUSH" || control.is(Role::kLoopStart) ? 1 : 0;
}

// The runs of the body, where the loop has one exit and that tests a counter.
std::optional<std::uint64_t> trips_of(const Program& program, std::span<const Values> values, const amd::Loop& loop) {
  const std::vector<Instruction>& code = program.instructions;
  const auto is_straight = [&](std::size_t at) {
    return code[at].kind != Kind::kControl || scan::is_one_of(code[at].mnemonic, "ALU TEX VTX") ||
           code[at].is(Role::kStore);
  };
  std::size_t start = loop.first;
  while (start > 0 && is_straight(start - 1)) --start;
  // The clause of the instruction that ended the search may be a branch's last.
  while (code[start].kind != Kind::kControl) ++start;
  EffectList before(program, values), body(program, values);
  for (std::size_t at = start; at <= loop.first; ++at) before.add(at, false);

  std::vector<amd::LoopExit> exits;
  bool tests_first = false;
  int depth = 0, inner_loops = 0;
  const Instruction* control = nullptr;
  for (std::size_t at = loop.first + 1; at <= loop.last; ++at) {
    if (code[at].kind == Kind::kControl && control) depth += stack_change_after(*control);
    body.add(at, depth > 0);
    if (code[at].kind != Kind::kControl) continue;
    if (control && inner_loops == 0 && control->mnemonic.ends_with("BREAK")) {
      const bool in_clause = control->is(Role::kAluClause);
      if (depth > (in_clause ? 0 : 1)) return std::nullopt;
      exits.push_back({body.effects.size(), kPredicate, !in_clause});
      tests_first = in_clause && control == &code[loop.first + 1] && at != loop.last;
    }
    control = &code[at];
    if (control->mnemonic.ends_with("CONTINUE")) return std::nullopt;
    if (at != loop.last) inner_loops += control->is(Role::kLoopStart) - control->is(Role::kLoopEnd);
  }
  if (exits.size() != 1) return std::nullopt;
  const std::optional<std::uint64_t> tests = amd::count_trips(before.effects, body.effects, exits[0]);
  return tests && tests_first ? *tests - 1 : tests;
}

}  // namespace

std::vector<amd::Loop> find_loops(const Program& program, std::span<const Values> values) {
  std::vector<amd::Loop> loops;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    if (program.instructions[at].is(Role::kLoopStart)) open.push_back(at);
    if (!program.instructions[at].is(Role::kLoopEnd) || open.empty()) continue;
    loops.push_back({open.back(), at});
    loops.back().trips = trips_of(program, values, loops.back());
    open.pop_back();
  }
  std::sort(loops.begin(), loops.end(), [](const amd::Loop& a, const amd::Loop& b) { return a.first < b.first; });
  return loops;
}

}  // namespace lanewise::vliw
