#include "isa/sass/dataflow.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

constexpr std::uint32_t kUnwritten = ~0U;

// What a routine reads before writing it, and all that it writes, in the order of its text.
RegisterUse routine_use(std::span<const RegisterUse> uses) {
  std::bitset<kRegisterIds> read, written;
  RegisterUse whole;
  for (const RegisterUse& use : uses) {
    for (const RegisterId id : use.reads)
      if (!read[id] && !written[id]) whole.reads.push_back(id), read.set(id);
    for (const RegisterId id : use.writes)
      if (!written[id] && id != 1) whole.writes.push_back(id), written.set(id);
  }
  return whole;
}

std::vector<RegisterUse> register_uses(const Code& code, const FlowGraph& flow) {
  std::vector<RegisterUse> uses;
  uses.reserve(code.instructions.size());
  for (const Instruction& instruction : code.instructions)
    uses.push_back(never_runs(instruction) ? RegisterUse{} : registers_used(instruction, code.sm_version));
  // The calling convention passes arguments and results from R4 up.
  const RegisterUse unknown_routine{{4, 5, 6, 7, 8, 9, 10, 11}, {4, 5, 6, 7}};
  std::map<std::uint32_t, RegisterUse> routines;
  for (auto index = static_cast<std::uint32_t>(uses.size()); index-- > 0;) {
    if (opcode(code.instructions[index]).flow != Flow::kCall) continue;
    const std::optional<InstructionRange> callee = flow.callee_of(index);
    if (callee && !routines.contains(callee->first))
      routines[callee->first] = routine_use(std::span(uses).subspan(callee->first, callee->end - callee->first));
    const RegisterUse& routine = callee ? routines[callee->first] : unknown_routine;
    uses[index].reads.insert(uses[index].reads.end(), routine.reads.begin(), routine.reads.end());
    uses[index].writes = routine.writes;
  }
  return uses;
}

// The writers of a register whose values reach the start of a block.
class ReachingWriters {
 public:
  ReachingWriters(const FlowGraph& flow, std::span<const RegisterUse> uses)
      : flow_(flow), written_(flow.blocks().size()), visited_(flow.blocks().size()) {
    for (std::uint32_t index = 0; index < uses.size(); ++index)
      for (const RegisterId id : uses[index].writes) {
        written_[flow.block_of(index)].set(id);
        last_writer_[key(flow.block_of(index), id)] = index;
      }
  }

  const std::vector<std::uint32_t>& at(std::uint32_t block, RegisterId id) {
    if (const auto known = reaching_.find(key(block, id)); known != reaching_.end()) return known->second;
    std::vector<std::uint32_t> writers;
    ++search_;
    for (work_ = flow_.blocks()[block].predecessors; !work_.empty();) {
      const std::uint32_t earlier = work_.back();
      work_.pop_back();
      if (std::exchange(visited_[earlier], search_) == search_) continue;
      if (written_[earlier][id]) {
        writers.push_back(last_writer_[key(earlier, id)]);
      } else if (const auto known = reaching_.find(key(earlier, id)); known != reaching_.end()) {
        writers.insert(writers.end(), known->second.begin(), known->second.end());
      } else {
        const std::vector<std::uint32_t>& before = flow_.blocks()[earlier].predecessors;
        work_.insert(work_.end(), before.begin(), before.end());
      }
    }
    std::sort(writers.begin(), writers.end());
    writers.erase(std::unique(writers.begin(), writers.end()), writers.end());
    // More say nothing further, and would make the links grow as the square of the code.
    constexpr std::size_t kMostWriters = 32;
    if (writers.size() > kMostWriters) writers.erase(writers.begin() + 1, writers.end() - (kMostWriters - 1));
    return reaching_[key(block, id)] = std::move(writers);
  }

 private:
  static std::uint64_t key(std::uint32_t block, RegisterId id) { return std::uint64_t{block} * kRegisterIds + id; }

  const FlowGraph& flow_;
  std::vector<std::bitset<kRegisterIds>> written_;
  std::unordered_map<std::uint64_t, std::uint32_t> last_writer_;
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> reaching_;
  std::vector<std::uint32_t> visited_, work_;
  std::uint32_t search_ = 0;
};

}  // namespace

Dataflow::Dataflow(const Code& code) : code_(code), flow_(code) {
  for (const Instruction& instruction : code.instructions) rows_.push_back(&opcode(instruction));
  const std::vector<RegisterUse> uses = register_uses(code, flow_);
  ReachingWriters reaching(flow_, uses);
  std::array<std::uint32_t, kRegisterIds> latest;
  latest.fill(kUnwritten);
  for (std::uint32_t index = 0; index < size(); ++index) {
    const std::uint32_t block = flow_.block_of(index);
    const std::size_t start = inputs_.starts.emplace_back(inputs_.all.size());
    const auto link = [&](RegisterId id, bool kept) {
      const auto is_same = [=](const Link& other) { return other.id == id && other.kept == kept; };
      if (std::any_of(inputs_.all.begin() + start, inputs_.all.end(), is_same)) return;
      if (flow_.blocks()[block].contains(latest[id])) return inputs_.all.push_back({latest[id], id, kept});
      for (const std::uint32_t writer : reaching.at(block, id)) inputs_.all.push_back({writer, id, kept});
    };
    for (const RegisterId id : uses[index].reads) link(id, false);
    if (!is_unconditional(instruction(index)) || row(index).flow == Flow::kCall)
      for (const RegisterId id : uses[index].writes) link(id, true);
    for (const RegisterId id : uses[index].writes) latest[id] = index;
  }
  inputs_.starts.push_back(inputs_.all.size());
  invert();
  drop_unseen_kept_values();
  invert();
}

void Dataflow::invert() {
  outputs_.starts.assign(size() + 2, 0);
  for (const Link& link : inputs_.all) ++outputs_.starts[link.instruction + 2];
  std::partial_sum(outputs_.starts.begin(), outputs_.starts.end(), outputs_.starts.begin());
  outputs_.all.resize(inputs_.all.size());
  for (std::uint32_t reader = 0; reader < size(); ++reader)
    for (const Link& link : inputs(reader))
      outputs_.all[outputs_.starts[link.instruction + 1]++] = {reader, link.id, link.kept};
}

// Under `@P0 A; @P0 B`, B never sees the value that A would have left in place. Nor does `@!P0 B` leave it there.
void Dataflow::drop_unseen_kept_values() {
  std::vector<std::vector<RegisterId>> seen(size());
  for (std::uint32_t index = size(); index-- > 0;) {
    const std::optional<Operand>& guard = instruction(index).guard;
    if (!guard && row(index).flow != Flow::kCall) continue;
    for (const Link& use : outputs(index)) {
      const std::optional<Operand>& other = instruction(use.instruction).guard;
      const bool same_predicate = guard && other && register_id(*guard) == register_id(*other) &&
                                  writer(index, *guard) == writer(use.instruction, *other);
      const std::vector<RegisterId>& passed_on = seen[use.instruction];
      const bool dies_there = use.kept && use.instruction > index &&
                              std::find(passed_on.begin(), passed_on.end(), use.id) == passed_on.end();
      if (!dies_there && !(same_predicate && (guard->inverted == other->inverted) != use.kept))
        seen[index].push_back(use.id);
    }
  }
  Links pruned;
  for (std::uint32_t index = 0; index < size(); ++index) {
    pruned.starts.push_back(pruned.all.size());
    for (const Link& link : inputs(index))
      if (!link.kept || std::find(seen[index].begin(), seen[index].end(), link.id) != seen[index].end())
        pruned.all.push_back(link);
  }
  pruned.starts.push_back(pruned.all.size());
  inputs_ = std::move(pruned);
}

std::optional<std::uint32_t> Dataflow::writer(std::uint32_t reader, RegisterId id) const {
  std::optional<std::uint32_t> found;
  for (const Link& link : inputs(reader)) {
    if (link.id != id || link.kept) continue;
    if (found) return std::nullopt;
    found = link.instruction;
  }
  return found;
}

std::optional<std::uint32_t> Dataflow::writer(std::uint32_t reader, const Operand& operand) const {
  return is_register(operand) || is_predicate(operand) ? writer(reader, register_id(operand)) : std::nullopt;
}

}  // namespace lanewise::sass
