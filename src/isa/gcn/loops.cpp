#include "isa/gcn/loops.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/scan.hpp"
#include "isa/amd/trips.hpp"
#include "isa/amd/words.hpp"
#include "isa/gcn/line.hpp"

namespace lanewise::gcn {
namespace {

using amd::Effect;
using Code = std::span<const Instruction>;

bool falls_through(const Instruction& instruction) {
  return !instruction.mnemonic->is(Role::kJump) && !instruction.mnemonic->is(Role::kEnd);
}

// A depth-first walk of the instructions. A branch back is not always a loop, nor the other way round, as the compiler
// lays blocks out freely: a loop is an edge to an instruction that the walk has not yet left.
class FlowWalk {
 public:
  explicit FlowWalk(Code code) : code_(code), predecessors_(code.size()), entered_(code.size()), left_(code.size()) {
    for (std::size_t start = 0; start < code.size(); ++start)
      if (entered_[start] == 0) walk_from(start);
  }

  // For each loop's header, the instructions that lead back to it.
  const std::map<std::size_t, std::vector<std::size_t>>& latches() const { return latches_; }

  amd::Loop extent(std::size_t header) const {
    std::set<std::size_t> members{header};
    for (std::vector<std::size_t> waiting = latches_.at(header); !waiting.empty();) {
      const std::size_t at = waiting.back();
      waiting.pop_back();
      if (entered_[at] > entered_[header] && left_[at] < left_[header] && members.insert(at).second)
        waiting.insert(waiting.end(), predecessors_[at].begin(), predecessors_[at].end());
    }
    return {*members.begin(), *members.rbegin()};
  }

 private:
  void walk_from(std::size_t start) {
    struct Visit {
      std::size_t at;
      int edges_tried;
    };
    entered_[start] = ++clock_;
    for (std::vector<Visit> path{{start, 0}}; !path.empty();) {
      const std::size_t at = path.back().at;
      const int edge = path.back().edges_tried++;
      if (edge == 2) {
        left_[at] = ++clock_;
        path.pop_back();
        continue;
      }
      const std::size_t none = code_.size();
      const std::size_t next = edge == 1 ? code_[at].target.value_or(none) : falls_through(code_[at]) ? at + 1 : none;
      if (next == none) continue;
      predecessors_[next].push_back(at);
      if (entered_[next] == 0) {
        entered_[next] = ++clock_;
        path.push_back({next, 0});
      } else if (left_[next] == 0) {
        latches_[next].push_back(at);
      }
    }
  }

  Code code_;
  std::vector<std::vector<std::size_t>> predecessors_;
  std::vector<std::size_t> entered_, left_;
  std::size_t clock_ = 0;
  std::map<std::size_t, std::vector<std::size_t>> latches_;
};

// A 64-bit counter is followed by its low half.
std::string low_half(const std::string& operand) {
  const std::optional<RegisterRange> range = register_range(operand);
  return range ? range->file + std::to_string(range->first) : operand;
}

// The 16-bit constants of s_movk_i32 and its kind are printed without their sign.
std::string short_constant(const Instruction& instruction) {
  const std::optional<std::int64_t> bits = amd::integer(instruction.operands[1]);
  if (!bits || !instruction.mnemonic->has_type("i32")) return instruction.operands[1];
  return std::to_string(static_cast<std::int16_t>(*bits));
}

void add_effects(const Instruction& instruction, bool conditional, std::vector<Effect>& effects) {
  const Mnemonic& mnemonic = *instruction.mnemonic;
  const std::vector<std::string>& operands = instruction.operands;
  if (operands.empty() || mnemonic.is(Role::kBranch) || mnemonic.is(Role::kJump) || mnemonic.is(Role::kWait)) return;
  const bool followed =
      mnemonic.family == Family::kScalar && !conditional && operands.size() >= 2 && !mnemonic.has_type("f32");
  std::string_view stem = mnemonic.stem;
  if (mnemonic.family == Family::kScalar && mnemonic.is(Role::kCompare)) {
    const bool is_short = scan::take_until(stem, '_') == "cmpk";
    const std::optional<amd::Relation> relation = amd::relation_named(stem);
    effects.push_back(followed && relation ? Effect{"scc", Effect::Kind::kCompare, low_half(operands[0]),
                                                    is_short ? short_constant(instruction) : low_half(operands[1]),
                                                    *relation, mnemonic.has_type("u32")}
                                           : Effect{"scc"});
    return;
  }
  Effect effect{low_half(operands[0])};
  if (followed && stem == "mov") effect = {effect.target, Effect::Kind::kCopy, low_half(operands[1])};
  if (followed && stem == "movk") effect = {effect.target, Effect::Kind::kCopy, short_constant(instruction)};
  if (followed && stem == "addk")
    effect = {effect.target, Effect::Kind::kAdd, effect.target, short_constant(instruction)};
  if (followed && operands.size() == 3 && (stem == "add" || stem == "sub"))
    effect = {effect.target, stem == "add" ? Effect::Kind::kAdd : Effect::Kind::kSubtract, low_half(operands[1]),
              low_half(operands[2])};
  const std::optional<RegisterRange> written = register_range(operands[0]);
  if (written && written->file == 's') {
    effects.push_back(effect);
    for (std::uint32_t other = written->first + 1; other <= written->last; ++other)
      effects.push_back({'s' + std::to_string(other)});
  }
  if (mnemonic.family == Family::kScalar && !amd::is_among(stem, "mov movk cmov* cselect mul* getpc"))
    effects.push_back({"scc"});
}

// The runs of the body, where the loop has one exit and that tests a scalar counter.
std::optional<std::uint64_t> trips_of(Code code, const amd::Loop& loop, std::size_t entry) {
  const auto inside = [&](std::size_t at) { return at >= loop.first && at <= loop.last; };
  // A rotated loop is entered by a jump into its middle, and a trip wraps round from its last instruction to its first.
  if (loop.first == 0 || (falls_through(code[loop.first - 1]) ? loop.first : code[loop.first - 1].target) != entry)
    return std::nullopt;
  std::size_t start = loop.first;
  while (start > 0 && !code[--start].is_target) continue;
  std::vector<Effect> before, body;
  for (std::size_t at = start; at < loop.first; ++at) add_effects(code[at], false, before);

  const std::size_t length = loop.last - loop.first + 1;
  const auto turn_of = [&](std::size_t at) { return (at + length - entry) % length; };
  std::vector<bool> conditional(length);
  for (std::size_t at = loop.first; at <= loop.last; ++at) {
    if (!code[at].target || !inside(*code[at].target)) continue;
    const std::size_t from = turn_of(at), to = *code[at].target == entry ? length : turn_of(*code[at].target);
    std::fill(conditional.begin() + std::min(from + 1, to), conditional.begin() + std::max(from + 1, to), true);
  }

  std::vector<amd::LoopExit> exits;
  for (std::size_t turn = 0; turn < length; ++turn) {
    const std::size_t at = loop.first + (entry - loop.first + turn) % length;
    add_effects(code[at], conditional[turn], body);
    const bool leaves_if_taken = code[at].target && !inside(*code[at].target);
    if (!leaves_if_taken && !(at == loop.last && falls_through(code[at]))) continue;
    const std::string& stem = code[at].mnemonic->stem;
    if (!stem.starts_with("cbranch_scc") || conditional[turn]) return std::nullopt;
    exits.push_back({body.size(), "scc", stem.ends_with('1') == leaves_if_taken});
  }
  return exits.size() == 1 ? amd::count_trips(before, body, exits[0]) : std::nullopt;
}

}  // namespace

std::vector<amd::Loop> find_loops(Code code) {
  const FlowWalk walk(code);
  std::vector<amd::Loop> loops;
  for (const auto& [header, latches] : walk.latches()) {
    loops.push_back(walk.extent(header));
    loops.back().trips = trips_of(code, loops.back(), header);
  }
  std::stable_sort(loops.begin(), loops.end(), [](const amd::Loop& a, const amd::Loop& b) {
    return a.first != b.first ? a.first < b.first : a.last > b.last;
  });
  return loops;
}

}  // namespace lanewise::gcn
