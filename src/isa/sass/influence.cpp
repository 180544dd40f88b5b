#include "isa/sass/influence.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

// Whether a pointer in this source would still be one in the result.
bool passes_pointer(const Opcode& row, const Instruction& instruction, std::size_t source) {
  if (!modifier_among(instruction, "X HI").empty()) return false;
  if (scan::is_one_of(row.base, "IMAD XMAD")) return source == 2 || instruction.has("IADD");
  if (scan::is_one_of(row.base, "LEA ISCADD")) return source == 1;
  return scan::is_one_of(row.base, "MOV SEL IADD IADD3 VIADD R2UR LDC ULDC LDCU SHFL");
}

}  // namespace

std::optional<std::size_t> parameter_word(const Operand& operand, int sm_version) {
  if (operand.kind != OperandKind::kConstant || operand.index != 0 || operand.symbolic) return std::nullopt;
  const std::int64_t offset = operand.integer - generation(sm_version).parameters;
  return offset < 0 ? std::nullopt : std::optional<std::size_t>(offset / 4);
}

bool is_global_access(const Opcode& row) {
  return row.space == MemorySpace::kGlobal || row.space == MemorySpace::kGeneric;
}

Sources& Sources::operator|=(const Sources& other) {
  parameters |= other.parameters;
  bases |= other.bases;
  data |= other.data;
  module_data = module_data || other.module_data;
  tables = tables || other.tables;
  return *this;
}

Influence::Influence(const Dataflow& dataflow) : flow_(dataflow), results_(dataflow.size()) {
  constexpr int kMostPasses = 16;  // each carries a value once round every loop
  bool changed = true;
  for (int pass = 0; changed && pass < kMostPasses; ++pass) {
    const Sources stored = stored_;
    changed = false;
    for (std::uint32_t index = 0; index < flow_.size(); ++index) {
      const Sources result = on_result(index);
      changed = changed || result != results_[index];
      results_[index] = result;
    }
    changed = changed || stored != stored_;
  }
}

Sources Influence::on_constant(const Operand& constant, int first_word, int words) const {
  Sources sources;
  constexpr int kVariableBank = 3;
  sources.module_data = constant.index == kVariableBank;
  sources.tables = constant.index != 0 && !sources.module_data &&
                   launch_constant_name(flow_.code().sm_version, constant.index, constant.integer).empty();
  if (const std::optional<std::size_t> start = parameter_word(constant, flow_.code().sm_version)) {
    for (int word = first_word; word < first_word + words; ++word)
      sources.parameters.set(std::min(*start + word, kParameterWords - 1));
    sources.bases.set(std::min(*start + first_word, kParameterWords - 1));
  }
  return sources;
}

Sources Influence::on_register(std::uint32_t reader, RegisterId id) const {
  Sources sources;
  for (const Dataflow::Link& link : flow_.inputs(reader)) {
    if (link.id != id) continue;
    // One wide load may fetch several parameters.
    const std::vector<Operand>& operands = flow_.instruction(link.instruction).operands;
    const bool is_plain_load = flow_.row(link.instruction).space == MemorySpace::kConstant && operands.size() == 2 &&
                               flow_.inputs(link.instruction).empty() && id >= register_id(operands[0]);
    sources |= is_plain_load ? on_constant(operands[1], id - register_id(operands[0]), 1) : results_[link.instruction];
  }
  return sources;
}

Sources Influence::on(std::uint32_t reader, const Operand& operand) const {
  const Instruction& instruction = flow_.instruction(reader);
  const bool is_guard = instruction.guard && &operand == &*instruction.guard;
  const int words =
      is_guard ? 1 : register_count(instruction, &operand - instruction.operands.data(), flow_.code().sm_version);
  if (is_register(operand) || is_predicate(operand)) {
    Sources sources = on_register(reader, register_id(operand));
    const ParameterSet bases = sources.bases;
    for (int word = 1; word < words; ++word) sources |= on_register(reader, register_id(operand) + word);
    sources.bases = bases;
    return sources;
  }
  Sources sources = operand.kind == OperandKind::kConstant ? on_constant(operand, 0, words) : Sources{};
  sources |= on_register(reader, operand.base);
  return sources |= on_register(reader, kFirstUniformRegister + operand.uniform_base);
}

Sources Influence::on_condition(std::uint32_t index) const {
  const Instruction& instruction = flow_.instruction(index);
  Sources sources = instruction.guard ? on(index, *instruction.guard) : Sources{};
  const Opcode& row = flow_.row(index);
  for (const Operand& operand : instruction.operands)
    if (row.category == Category::kControl || (row.category == Category::kMemory && is_predicate(operand)))
      sources |= on(index, operand);
  return sources;
}

Sources Influence::on_result(std::uint32_t index) {
  const Instruction& instruction = flow_.instruction(index);
  const Opcode& row = flow_.row(index);
  Sources result = on_condition(index);
  ParameterSet bases;
  const std::size_t first = destination_count(instruction);
  for (std::size_t at = first; at < instruction.operands.size(); ++at) {
    const Sources source = on(index, instruction.operands[at]);
    result |= source;
    if (source.bases.any() && passes_pointer(row, instruction, at - first)) bases |= source.bases;
    if (instruction.operands[at].kind != OperandKind::kAddress || !is_global_access(row)) continue;
    result.data |= source.bases;
    result.module_data = result.module_data || source.bases.none();
  }
  for (const Dataflow::Link& link : flow_.inputs(index)) {
    if (!link.kept && row.flow != Flow::kCall && link.id < kFirstPredicate) continue;
    const Sources source = on_register(index, link.id);
    result |= source;
    if (link.kept) bases |= source.bases;
  }
  const bool is_private = row.space == MemorySpace::kShared || row.space == MemorySpace::kLocal || row.base == "LDGSTS";
  if (is_private && (row.access != MemoryKind::kLoad || row.base == "LDGSTS")) stored_ |= result;
  if (is_private) result |= stored_;
  result.bases = bases;
  return result;
}

}  // namespace lanewise::sass
