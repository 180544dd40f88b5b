#include "isa/sass/registers.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

int words_in(std::string_view type) { return type.ends_with("64") ? 2 : 1; }

int matrix_registers(const Instruction& instruction, std::size_t operand) {
  const std::optional<MatrixShape> shape = matrix_shape(instruction);
  if (!shape || operand > 3) return 1;
  if (instruction.mnemonic == "HMMA" && shape->m == 8) return 2;  // a step of Volta's product
  const std::uint32_t bits_in_register = 32 * 32 * shape->warps;
  std::uint32_t bits = shape->m * shape->n * shape->accumulator_bits;
  if (operand == 1) bits = shape->m * shape->k * shape->input_bits / (instruction.has("SP") ? 2 : 1);
  if (operand == 2 && shape->warps == 1) bits = shape->n * shape->k * shape->input_bits;
  return static_cast<int>(std::clamp(bits / bits_in_register, 1U, 128U));
}

int multiply_registers(const Instruction& instruction, std::size_t operand, int sm_version) {
  const bool is_addend = operand == destination_count(instruction) + 2;
  if (instruction.has("WIDE")) return operand == 0 || is_addend ? 2 : 1;
  return is_addend && sm_version >= 70 && instruction.has("HI") ? 2 : 1;
}

void add_range(std::vector<RegisterId>& ids, RegisterId file, int first, int count) {
  for (int index = first; index < std::min(first + count, kZeroRegister); ++index)
    ids.push_back(static_cast<RegisterId>(file + index));
}

void add_address(std::vector<RegisterId>& ids, const Instruction& instruction, const Operand& address, bool global) {
  const bool extended = global && instruction.has("E");
  const bool wide_base = address.wide_base || (extended && !address.unsigned_base);
  add_range(ids, 0, address.base, wide_base ? 2 : 1);
  add_range(ids, kFirstUniformRegister, address.uniform_base, extended ? 2 : 1);
  add_range(ids, kFirstUniformRegister, address.descriptor, 2);
}

}  // namespace

RegisterId register_id(const Operand& operand) {
  switch (operand.kind) {
    case OperandKind::kUniformRegister: return static_cast<RegisterId>(kFirstUniformRegister + operand.index);
    case OperandKind::kPredicate: return static_cast<RegisterId>(kFirstPredicate + operand.index);
    case OperandKind::kUniformPredicate: return static_cast<RegisterId>(kFirstUniformPredicate + operand.index);
    default: return static_cast<RegisterId>(operand.index);
  }
}

std::size_t destination_count(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  switch (opcode(instruction).results) {
    case Results::kNone: return 0;
    case Results::kOne: return std::min<std::size_t>(1, operands.size());
    case Results::kTwo: return std::min<std::size_t>(2, operands.size());
    case Results::kValue: break;
  }
  std::size_t count = 0;
  const auto take_predicates = [&] {
    while (count + 1 < operands.size() && is_predicate(operands[count])) ++count;
  };
  take_predicates();
  if (count < operands.size() && is_register(operands[count])) {
    ++count;
    take_predicates();
  }
  return count;
}

int register_count(const Instruction& instruction, std::size_t operand, int sm_version) {
  const Opcode& row = opcode(instruction);
  if (is_predicate(instruction.operands[operand])) return 1;
  switch (row.category) {
    case Category::kFp64: return row.base == "DSET" && operand == 0 ? 1 : 2;
    case Category::kFp32: return row.base.ends_with('2') && instruction.operands[operand].name != "F32" ? 2 : 1;
    case Category::kTensor: return matrix_registers(instruction, operand);
    case Category::kMemory: return std::clamp(static_cast<int>(access_bytes(instruction) / 4), 1, 4);
    case Category::kConversion: {
      const ConversionTypes types = conversion_types(instruction);
      return words_in(operand == 0 ? types.to : types.from);
    }
    default: break;
  }
  if (row.base == "IMAD" || row.base == "IMUL") return multiply_registers(instruction, operand, sm_version);
  if (row.base == "CS2R" || row.base == "CS2UR") return instruction.has("32") || sm_version < 70 ? 1 : 2;
  if (row.base == "MATCH") return operand >= destination_count(instruction) && instruction.has("U64") ? 2 : 1;
  if (row.has_target() || row.base == "LEPC") return sm_version < 70 ? 1 : 2;
  return row.base != "SHF" && !modifier_among(instruction, "64 U64 S64").empty() ? 2 : 1;
}

RegisterUse registers_used(const Instruction& instruction, int sm_version) {
  RegisterUse use;
  const std::size_t destinations = destination_count(instruction);
  const MemorySpace space = opcode(instruction).space;
  const bool may_be_global = space == MemorySpace::kGlobal || space == MemorySpace::kGeneric;
  if (instruction.guard && instruction.guard->index != kTruePredicate)
    use.reads.push_back(register_id(*instruction.guard));
  for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
    const Operand& operand = instruction.operands[index];
    std::vector<RegisterId>& ids = index < destinations ? use.writes : use.reads;
    if (is_register(operand)) {
      const RegisterId file = operand.kind == OperandKind::kRegister ? 0 : kFirstUniformRegister;
      add_range(ids, file, operand.index, register_count(instruction, index, sm_version));
      if (operand.name == "CC") use.writes.push_back(kCarryFlag);
    } else if (is_predicate(operand)) {
      if (operand.index != kTruePredicate) ids.push_back(register_id(operand));
    } else if (operand.kind == OperandKind::kName && scan::is_one_of(operand.name, "PR UPR")) {
      add_range(ids, operand.name == "PR" ? kFirstPredicate : kFirstUniformPredicate, 0, kTruePredicate);
    } else if (operand.kind == OperandKind::kName && operand.name.starts_with("CC.")) {
      use.reads.push_back(kCarryFlag);
    } else {
      // LDGSTS names its shared address first.
      const bool global = may_be_global && &operand == find_operand(instruction, OperandKind::kAddress);
      add_address(use.reads, instruction, operand, global);
    }
  }
  if (sm_version < 70 && instruction.has("X")) use.reads.push_back(kCarryFlag);
  return use;
}

}  // namespace lanewise::sass
