#pragma once

#include <map>
#include <span>

#include "exec/lowering.hpp"
#include "exec/program.hpp"

namespace lanewise::exec {

// What the lowerings of a kernel's instructions share.
class ProgramBuilder {
 public:
  ProgramBuilder(Program& program, const SymbolResolver& resolve) : program(program), resolve(resolve) {}

  // Consecutive slots of the constant pool.
  Slot pool(const std::vector<Program::Constant>& words);

  Program& program;
  const SymbolResolver& resolve;

 private:
  std::map<std::vector<Program::Constant>, Slot> pooled_;
};

// Thrown by Lowering::refuse.
struct Refusal {
  std::string reason;
};

}  // namespace lanewise::exec
