#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/sass/flow.hpp"
#include "isa/sass/instruction.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/registers.hpp"

namespace lanewise::sass {

// Which instructions may have written each register that an instruction reads. `code` must outlive it.
class Dataflow {
 public:
  struct Link {
    std::uint32_t instruction;  // the other end: a writer among `inputs`, a reader among `outputs`
    RegisterId id;
    bool kept;  // a guarded reader leaves the old value in place where its guard is false
  };

  explicit Dataflow(const Code& code);

  const Code& code() const { return code_; }
  const FlowGraph& flow() const { return flow_; }
  const Instruction& instruction(std::uint32_t index) const { return code_.instructions[index]; }
  const Opcode& row(std::uint32_t index) const { return *rows_[index]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(rows_.size()); }

  // A call reads and writes what its routine does. A register that nothing has written has no link.
  std::span<const Link> inputs(std::uint32_t index) const { return inputs_.of(index); }
  std::span<const Link> outputs(std::uint32_t index) const { return outputs_.of(index); }

  // The writer of a register, or of a register or predicate operand, where there is just one.
  std::optional<std::uint32_t> writer(std::uint32_t reader, RegisterId id) const;
  std::optional<std::uint32_t> writer(std::uint32_t reader, const Operand& operand) const;

 private:
  struct Links {
    std::vector<Link> all;
    std::vector<std::uint32_t> starts;
    std::span<const Link> of(std::uint32_t index) const {
      return std::span(all).subspan(starts[index], starts[index + 1] - starts[index]);
    }
  };

  void drop_unseen_kept_values();
  void invert();

  const Code& code_;
  FlowGraph flow_;
  std::vector<const Opcode*> rows_;
  Links inputs_, outputs_;
};

}  // namespace lanewise::sass
