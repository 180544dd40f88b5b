#include "exec/unwritten_registers.hpp"

#include <bitset>
#include <utility>

#include "isa/sass/flow.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/registers.hpp"

namespace lanewise::exec {
namespace {

using Registers = std::bitset<sass::kRegisterIds>;

struct BlockEffect {
  Registers reads_first, writes;
};

bool reads_other_lanes(const sass::Instruction& instruction) {
  const sass::Category category = sass::opcode(instruction).category;
  return category == sass::Category::kWarp || category == sass::Category::kTensor ||
         category == sass::Category::kUnknown;
}

}  // namespace

std::vector<Slot> unwritten_registers(const Program& program) {
  const sass::Code& code = *program.code;
  const sass::FlowGraph graph(code);
  const std::vector<sass::BasicBlock>& blocks = graph.blocks();
  Registers unwritten;

  std::vector<BlockEffect> effects(blocks.size());
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    for (std::uint32_t at = blocks[block].first; at < blocks[block].end; ++at) {
      const sass::Instruction& instruction = code.instructions[at];
      const sass::RegisterUse use = sass::registers_used(instruction, code.sm_version);
      for (const sass::RegisterId id : use.reads) {
        if (reads_other_lanes(instruction)) unwritten.set(id);
        if (!effects[block].writes[id]) effects[block].reads_first.set(id);
      }
      if (!instruction.guard)
        for (const sass::RegisterId id : use.writes) effects[block].writes.set(id);
    }
  }

  std::vector<Registers> written_before(blocks.size(), ~Registers{});
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      Registers written = block == 0 || blocks[block].predecessors.empty() ? Registers{} : ~Registers{};
      for (const std::uint32_t from : blocks[block].predecessors)
        written &= written_before[from] | effects[from].writes;
      changed |= std::exchange(written_before[block], written) != written;
    }
  }
  for (std::size_t block = 0; block < blocks.size(); ++block)
    unwritten |= effects[block].reads_first & ~written_before[block];

  std::vector<Slot> slots;
  for (int index = 0; index < static_cast<int>(program.registers); ++index)
    if (unwritten[index]) slots.push_back(word(kFirstRegister, index));
  for (int index = 0; index < static_cast<int>(program.uniform_registers); ++index)
    if (unwritten[sass::kFirstUniformRegister + index]) slots.push_back(word(kFirstUniformRegister, index));
  return slots;
}

}  // namespace lanewise::exec
