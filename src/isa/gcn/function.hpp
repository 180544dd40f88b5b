#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/source_line.hpp"
#include "isa/gcn/opcodes.hpp"

namespace lanewise::gcn {

struct Operation {
  std::shared_ptr<const Mnemonic> mnemonic;
  std::vector<std::string> operands;
  std::vector<std::string> modifiers;  // offset:16, glc
};

struct Instruction : Operation {
  std::vector<Operation> dual;  // the second operation of `v_dual_a :: v_dual_b`
  std::string text;
  std::string label;
  std::optional<std::uint64_t> address;
  std::optional<std::size_t> target;  // the instruction that it branches to
  bool is_target = false;
  bool spills = false;  // the compiler's comment says so
  SourceLine source;
};

// What the compiler says of a function.
struct Metadata {
  std::optional<std::uint32_t> vector_registers, scalar_registers, scratch_bytes, lds_bytes, spilled_registers;
  std::optional<std::uint32_t> reserved_vector_registers;  // raised on purpose, to cap the occupancy
  std::optional<std::uint32_t> workgroup_size, wave_size, spans_two_units;
};

// A kernel, or a function that kernels call.
struct Function {
  std::string name;
  std::string architecture;
  bool architecture_stated = false;       // otherwise it is the oldest that has all the listing's instructions
  std::vector<Instruction> instructions;  // without the padding after them
  Metadata metadata;
};

// The functions in the compiler's assembly, or in the text of llvm-objdump or the Radeon GPU Analyzer. Where the text
// holds the metadata that llvm-readelf prints, that is read too. Fragments with no heading between them are one.
std::vector<Function> scan_functions(std::span<const std::string> lines);

}  // namespace lanewise::gcn
