#include "isa/sass/flow.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

bool may_jump(const Instruction& instruction) {
  const Flow flow = opcode(instruction).flow;
  return flow == Flow::kNext ? !resumed_mark(instruction).empty() : flow != Flow::kCall && flow != Flow::kMark;
}

bool may_fall_through(const Instruction& instruction) {
  return !may_jump(instruction) || !is_unconditional(instruction);
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

std::string_view resumed_mark(const Instruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic;
  if (mnemonic == "BRK") return "PBK";
  if (mnemonic == "CONT") return "PCNT";
  return mnemonic == "SYNC" || instruction.has("S") ? "SSY" : "";
}

FlowGraph::FlowGraph(const Code& code)
    : targets_(code.instructions.size(), kNone), marks_(targets_), open_marks_(targets_), block_of_(targets_) {
  find_targets(code);
  if (code.sm_version < 70) match_marks(code);
  split_blocks(code);
  guess_indirect_targets(code);
  find_loops();
}

std::optional<std::uint32_t> FlowGraph::target_of(std::uint32_t instruction) const {
  return targets_[instruction] == kNone ? std::nullopt : std::optional(targets_[instruction]);
}

std::optional<std::uint32_t> FlowGraph::mark_of(std::uint32_t instruction) const {
  return marks_[instruction] == kNone ? std::nullopt : std::optional(marks_[instruction]);
}

std::optional<std::uint32_t> FlowGraph::open_mark(std::uint32_t instruction) const {
  return open_marks_[instruction] == kNone ? std::nullopt : std::optional(open_marks_[instruction]);
}

std::optional<InstructionRange> FlowGraph::callee_of(std::uint32_t instruction) const {
  const auto entry = std::lower_bound(entries_.begin(), entries_.end(), targets_[instruction]);
  if (entry == entries_.end() || *entry != targets_[instruction]) return std::nullopt;
  return InstructionRange{entry[0], entry[1]};
}

const Loop* FlowGraph::innermost_loop(std::uint32_t instruction) const {
  const std::uint32_t loop = loop_of_block_[block_of_[instruction]];
  return loop == kNone ? nullptr : &loops_[loop];
}

void FlowGraph::find_targets(const Code& code) {
  std::unordered_map<std::string_view, std::uint32_t> functions;
  for (const Section& section : code.sections) functions.emplace(section.name, section.first_instruction);
  for (std::size_t section = 0; section < std::max<std::size_t>(code.sections.size(), 1); ++section) {
    const SectionRange range = section_range(code, section);
    const auto begin = code.instructions.begin() + range.begin, end = code.instructions.begin() + range.end;
    const auto index_at = [&](std::int64_t offset) {
      const auto found =
          std::partition_point(begin, end, [offset](const auto& other) { return other.offset < offset; });
      return found != end && found->offset == offset ? static_cast<std::uint32_t>(found - code.instructions.begin())
                                                     : kNone;
    };
    entries_.push_back(range.begin);
    for (std::size_t index = range.begin; index < range.end; ++index) {
      const Instruction& instruction = code.instructions[index];
      const Opcode& row = opcode(instruction);
      if (row.flow == Flow::kIndirectBranch) {
        indirect_targets_.emplace_back();
        for (const std::uint32_t offset : instruction.indirect_targets)
          if (index_at(offset) != kNone) indirect_targets_.back().push_back(index_at(offset));
      }
      if (!row.has_target() || row.flow == Flow::kReturn || instruction.operands.empty() || index >= range.body_end ||
          (row.flow == Flow::kCall && is_register(instruction.operands.front())))
        continue;
      const Operand& target = instruction.operands.back();
      if (target.kind == OperandKind::kTarget) targets_[index] = index_at(target.integer);
      if (target.kind == OperandKind::kSymbol && functions.contains(target.name))
        targets_[index] = functions[target.name];
      if (row.flow == Flow::kCall && targets_[index] < code.instructions.size()) entries_.push_back(targets_[index]);
    }
  }
  entries_.push_back(code.instructions.size());
  sort_unique(entries_);
  main_end_ = std::min<std::uint32_t>(entries_.size() > 1 ? entries_[1] : 0, section_range(code, 0).body_end);
}

// Follows each path with the stack of marks that the hardware would hold.
void FlowGraph::match_marks(const Code& code) {
  std::vector<bool> seen(code.instructions.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> paths;  // an instruction, and the top mark there
  for (const std::uint32_t entry : entries_) paths.emplace_back(entry, kNone);
  while (!paths.empty()) {
    auto [index, top] = paths.back();
    paths.pop_back();
    for (; index < seen.size() && !seen[index]; ++index) {
      seen[index] = true;
      const Instruction& instruction = code.instructions[index];
      const Flow flow = opcode(instruction).flow;
      open_marks_[index] = top;
      if (flow == Flow::kMark) top = index;
      if (flow == Flow::kBranch) paths.emplace_back(targets_[index], top);
      if (const std::string_view kind = resumed_mark(instruction); !kind.empty()) {
        std::uint32_t mark = top;
        while (mark != kNone && code.instructions[mark].mnemonic != kind) mark = open_marks_[mark];
        marks_[index] = mark;
        if (mark != kNone) targets_[index] = targets_[mark] == index ? index + 1 : targets_[mark];
        if (targets_[index] >= seen.size()) targets_[index] = kNone;
        if (mark != kNone) paths.emplace_back(targets_[index], kind == "PCNT" ? mark : open_marks_[mark]);
      }
      if (!may_fall_through(instruction)) break;
    }
  }
}

void FlowGraph::split_blocks(const Code& code) {
  const std::size_t count = code.instructions.size();
  std::vector<bool> leads(count + 1), jumps(count);
  for (const std::uint32_t entry : entries_) leads[entry] = true;
  for (const auto& targets : indirect_targets_)
    for (const std::uint32_t target : targets) leads[target] = true;
  for (std::uint32_t index = 0; index < count; ++index) {
    jumps[index] = may_jump(code.instructions[index]);
    if (jumps[index]) leads[index + 1] = true;
    if (jumps[index] && targets_[index] != kNone) leads[targets_[index]] = true;
  }
  for (std::uint32_t index = 0; index < count; ++index) {
    if (leads[index]) blocks_.push_back({{index, index}, {}, {}});
    block_of_[index] = blocks_.size() - 1;
    blocks_.back().end = index + 1;
  }
  auto indirect = indirect_targets_.begin();
  for (std::uint32_t number = 0; number < blocks_.size(); ++number) {
    BasicBlock& block = blocks_[number];
    const std::uint32_t last = block.end - 1;
    const Instruction& instruction = code.instructions[last];
    if (may_fall_through(instruction) && !std::binary_search(entries_.begin(), entries_.end(), block.end))
      block.successors.push_back(number + 1);
    if (jumps[last] && targets_[last] != kNone) block.successors.push_back(block_of_[targets_[last]]);
    if (opcode(instruction).flow == Flow::kIndirectBranch)
      for (const std::uint32_t target : *indirect++) block.successors.push_back(block_of_[target]);
    sort_unique(block.successors);
    for (const std::uint32_t successor : block.successors) blocks_[successor].predecessors.push_back(number);
  }
}

// cuobjdump does not say where a BRX leads. The blocks after it that nothing else reaches must be its cases.
void FlowGraph::guess_indirect_targets(const Code& code) {
  std::uint32_t table = kNone;
  for (std::uint32_t number = 0; number < blocks_.size(); ++number) {
    BasicBlock& block = blocks_[number];
    if (std::binary_search(entries_.begin(), entries_.end(), block.first)) table = kNone;
    if (table != kNone && block.predecessors.empty()) {
      blocks_[table].successors.push_back(number);
      block.predecessors.push_back(table);
    }
    const Instruction& last = code.instructions[block.end - 1];
    if (opcode(last).flow == Flow::kIndirectBranch && last.indirect_targets.empty()) table = number;
  }
}

// A loop is headed by a block that a depth-first walk meets again while still below it.
void FlowGraph::find_loops() {
  std::vector<std::uint32_t> entered(blocks_.size(), kNone), left(blocks_.size(), kNone);
  std::map<std::uint32_t, std::vector<std::uint32_t>> latches;
  std::uint32_t clock = 0;
  for (std::uint32_t root = 0; root < blocks_.size(); ++root) {
    if (entered[root] != kNone) continue;
    entered[root] = clock++;
    for (std::vector<std::pair<std::uint32_t, std::size_t>> path = {{root, 0}}; !path.empty();) {
      const auto [block, next] = path.back();
      if (path.back().second++ == blocks_[block].successors.size()) {
        left[block] = clock++;
        path.pop_back();
      } else if (const std::uint32_t successor = blocks_[block].successors[next]; entered[successor] == kNone) {
        entered[successor] = clock++;
        path.emplace_back(successor, 0);
      } else if (left[successor] == kNone) {
        latches[successor].push_back(block);
      }
    }
  }
  std::vector<std::uint32_t> last_header(blocks_.size(), kNone);
  for (auto& [header, work] : latches) {
    Loop& loop = loops_.emplace_back(Loop{.header = blocks_[header].first, .blocks = {header}});
    last_header[header] = header;
    while (!work.empty()) {
      const std::uint32_t block = work.back();
      work.pop_back();
      if (last_header[block] == header || entered[block] < entered[header] || left[block] > left[header]) continue;
      last_header[block] = header;
      loop.blocks.push_back(block);
      work.insert(work.end(), blocks_[block].predecessors.begin(), blocks_[block].predecessors.end());
    }
    sort_unique(loop.blocks);
    loop.span = {blocks_[loop.blocks.front()].first, blocks_[loop.blocks.back()].end};
  }
  std::stable_sort(loops_.begin(), loops_.end(), [](const Loop& a, const Loop& b) {
    return std::pair(a.span.first, b.blocks.size()) < std::pair(b.span.first, a.blocks.size());
  });
  loop_of_block_.assign(blocks_.size(), kNone);
  for (std::uint32_t number = 0; number < loops_.size(); ++number) {
    Loop& loop = loops_[number];
    if (const Loop* outer = innermost_loop(loop.header)) loop.depth = outer->depth + 1;
    for (const std::uint32_t block : loop.blocks) loop_of_block_[block] = number;
  }
}

}  // namespace lanewise::sass
