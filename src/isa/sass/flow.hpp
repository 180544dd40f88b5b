#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/sass/instruction.hpp"

namespace lanewise::sass {

// Instructions from `first` up to, not including, `end`.
struct InstructionRange {
  std::uint32_t first = 0, end = 0;
  bool contains(std::uint32_t instruction) const { return instruction >= first && instruction < end; }
};

struct BasicBlock : InstructionRange {
  std::vector<std::uint32_t> successors, predecessors;  // blocks; a call leads to the instruction after it
};

struct Loop {
  std::uint32_t header = 0;           // the instruction that starts each trip
  std::vector<std::uint32_t> blocks;  // ascending, those of inner loops included
  InstructionRange span;              // from its first instruction to its last
  int depth = 1;
};

// How control passes through a kernel's code. Instructions are named by their index in Code::instructions.
class FlowGraph {
 public:
  explicit FlowGraph(const Code& code);

  const std::vector<BasicBlock>& blocks() const { return blocks_; }
  std::uint32_t block_of(std::uint32_t instruction) const { return block_of_[instruction]; }
  const std::vector<Loop>& loops() const { return loops_; }  // in order, an outer one before those inside it
  const Loop* innermost_loop(std::uint32_t instruction) const;

  // Where a branch, call or mark leads. Before Volta, also where a SYNC, BRK, CONT or `.S` does.
  std::optional<std::uint32_t> target_of(std::uint32_t instruction) const;
  // The SSY, PBK or PCNT that one of those answers.
  std::optional<std::uint32_t> mark_of(std::uint32_t instruction) const;
  // The latest mark that nothing has answered yet, on the way to an instruction.
  std::optional<std::uint32_t> open_mark(std::uint32_t instruction) const;
  // The code that a call leads to, where that is at hand.
  std::optional<InstructionRange> callee_of(std::uint32_t instruction) const;
  // The first instruction that is not the kernel's own body: a subroutine, or padding.
  std::uint32_t main_end() const { return main_end_; }

 private:
  void find_targets(const Code& code);
  void match_marks(const Code& code);
  void split_blocks(const Code& code);
  void guess_indirect_targets(const Code& code);
  void find_loops();

  static constexpr std::uint32_t kNone = ~0U;
  std::vector<std::uint32_t> targets_, marks_, open_marks_, block_of_;
  std::vector<std::vector<std::uint32_t>> indirect_targets_;  // for each indirect branch, in order
  std::vector<std::uint32_t> entries_;                        // of routines, ascending, then the end of the code
  std::uint32_t main_end_ = 0;
  std::vector<BasicBlock> blocks_;
  std::vector<Loop> loops_;
  std::vector<std::uint32_t> loop_of_block_;
};

// The mark that an instruction goes back to before Volta: "SSY", "PBK" or "PCNT". Empty for any other.
std::string_view resumed_mark(const Instruction& instruction);

}  // namespace lanewise::sass
