#include "isa/sass/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/scan.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/margin.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using Labels = std::unordered_map<std::string_view, std::uint32_t>;

// Nsight Compute lists an instruction under each source line that it belongs to.
void sort_by_address(Passage& table) {
  std::map<std::uint64_t, std::size_t> rows;
  for (std::size_t index = 0; index < table.placements.size(); ++index) {
    const auto address = table.placements[index].address;
    if (!address) return;
    rows.emplace(*address, index);
  }
  Passage sorted;
  for (const auto& [address, index] : rows) {
    sorted.instructions.push_back(std::move(table.instructions[index]));
    sorted.placements.push_back(table.placements[index]);
  }
  table.instructions = std::move(sorted.instructions);
  table.placements = std::move(sorted.placements);
  table.labels.clear();
  table.branch_targets.clear();
  table.cut = false;
}

// What the listing's addresses are counted from.
std::uint64_t origin_of(const Passage& function) {
  constexpr std::uint64_t kLargestOffset = 1 << 24;
  for (const Placement& placement : function.placements) {
    if (!placement.address) continue;
    if (placement.offset) return *placement.address - *placement.offset;
    if (*placement.address < kLargestOffset) return 0;
    return function.starts_function() ? *placement.address & ~std::uint64_t{15}
                                      : *placement.address & ~std::uint64_t{0xfff};
  }
  return 0;
}

std::uint32_t past_scheduling_word(std::uint32_t offset, const Generation& layout) {
  return layout.bundle_bytes != 0 && offset % layout.bundle_bytes == 0 ? offset + 8 : offset;
}

// Returns whether each instruction follows straight on from the one before.
bool fill_in_offsets(Passage& function, const Generation& layout) {
  bool contiguous = true;
  std::uint32_t next = 0;
  for (std::size_t index = 0; index < function.instructions.size(); ++index) {
    std::uint32_t& offset = function.instructions[index].offset;
    next = past_scheduling_word(next, layout);
    if (!function.placements[index].address) offset = next;
    contiguous = contiguous && offset == next;
    next = offset + layout.instruction_bytes;
  }
  return contiguous;
}

void make_target(Operand& operand, std::uint32_t offset) {
  operand.kind = OperandKind::kTarget;
  operand.integer = offset;
}

void resolve_label(Operand& operand, const Labels& labels, std::string_view function, bool is_relative_jump) {
  // function + .L_x_1@srel
  if (const std::size_t plus = operand.name.rfind(" + ");
      plus != std::string::npos && operand.name.ends_with("@srel")) {
    const std::string_view sum = operand.name;
    if (const auto label = labels.find(sum.substr(plus + 3, sum.size() - plus - 8)); label != labels.end()) {
      operand.integer += label->second;
      operand.name.resize(plus);
    }
    return;
  }
  const auto label = labels.find(operand.name);
  if (label == labels.end() || (operand.name == function && !is_relative_jump)) return;
  if (operand.part == SymbolPart::kWhole) return make_target(operand, label->second);
  operand.integer += label->second;
  operand.name = function;
}

bool ends_with_relative_address(const Instruction& instruction) {
  const Opcode& row = opcode(instruction);
  if (row.has_target()) return row.flow != Flow::kIndirectBranch && !instruction.has("ABS") && row.base != "JCAL";
  return row.base == "LEPC" || row.base == "ULEPC" || (row.base == "WARPSYNC" && instruction.has("COLLECTIVE"));
}

void resolve_targets(Passage& function, const Generation& layout, std::uint64_t origin) {
  Labels labels;
  labels[function.name] = function.instructions.front().offset;
  for (const auto& [name, index] : function.labels) labels[name] = function.instructions[index].offset;
  for (Instruction& instruction : function.instructions) {
    if (instruction.operands.empty()) continue;
    const bool is_relative = ends_with_relative_address(instruction);
    for (Operand& operand : instruction.operands)
      if (operand.kind == OperandKind::kSymbol || (is_relative && operand.kind == OperandKind::kName))
        resolve_label(operand, labels, function.name, is_relative);
    if (Operand& last = instruction.operands.back(); is_relative && last.kind == OperandKind::kInteger) {
      const auto address = static_cast<std::uint64_t>(last.integer);
      make_target(last, past_scheduling_word(address >= origin ? address - origin : address, layout));
    }
  }
  for (const auto& [index, names] : function.branch_targets)
    for (std::string_view rest = names; !rest.empty();)
      if (const auto label = labels.find(scan::trimmed(scan::take_until(rest, ','))); label != labels.end())
        function.instructions[index].indirect_targets.push_back(label->second);
}

void decode_control(Passage& function, const Generation& layout) {
  std::optional<std::uint64_t> schedule;
  for (std::size_t index = 0; index < function.instructions.size(); ++index) {
    Instruction& instruction = function.instructions[index];
    const Placement& placement = function.placements[index];
    if (!instruction.encoding) continue;
    if (layout.instruction_bytes == 8) {
      (*instruction.encoding)[1] = 0;
      if (instruction.offset % 32 == 8) schedule = placement.schedule;
      if (layout.bundle_bytes == 32 && schedule && instruction.offset % 32 >= 8)
        instruction.control = control_from_schedule(*schedule, instruction.offset % 32 / 8 - 1);
    } else if (placement.encoded_words == 2) {
      instruction.control = control_from_encoding((*instruction.encoding)[1]);
    } else {
      instruction.encoding.reset();
    }
  }
}

// Before Volta an immediate has 20 bits and a sign, which the disassembler does not always apply.
void extend_short_immediates(Instruction& instruction) {
  if (opcode(instruction).category > Category::kMove || instruction.mnemonic.ends_with("32I")) return;
  for (Operand& operand : instruction.operands)
    if (operand.kind == OperandKind::kInteger && operand.integer >> 19 == 1) operand.integer -= 1 << 20;
}

void keep_own_locations(Code& code, std::span<const InlineStack> locations) {
  std::map<InlineStack, int> distinct;
  int previous = -1, own = -1;
  for (Instruction& instruction : code.instructions) {
    if (instruction.location < 0) continue;
    if (instruction.location != previous) {
      previous = instruction.location;
      const auto [entry, is_new] = distinct.try_emplace(locations[previous], static_cast<int>(distinct.size()));
      if (is_new) code.locations.push_back(entry->first);
      own = entry->second;
    }
    instruction.location = own;
  }
}

}  // namespace

ListedFunction place_function(Passage function, std::span<const InlineStack> locations, int preferred_sm) {
  if (function.table) sort_by_address(function);
  const std::uint64_t origin = origin_of(function);
  for (std::size_t index = 0; index < function.instructions.size(); ++index)
    function.instructions[index].offset = function.placements[index].address.value_or(origin) - origin;

  ListedFunction listed{.name = function.name, .architecture = function.architecture, .registers = function.registers};
  listed.code.sm_version = parse_sm_version(function.architecture).value_or(0);
  if (listed.code.sm_version == 0) {
    InferredArchitecture inferred = infer_architecture(function.instructions, function.has_addresses, preferred_sm);
    listed.code.sm_version = inferred.sm_version;
    listed.architecture = "sm_" + std::to_string(inferred.sm_version);
    listed.inferred = true;
    listed.evidence = std::move(inferred.evidence);
  }
  const Generation& layout = generation(listed.code.sm_version);
  const bool contiguous = fill_in_offsets(function, layout);
  const bool starts = function.starts_function() || function.heading != Passage::Heading::kNone;
  listed.whole = contiguous && starts && function.ends_function() && (function.has_addresses || !function.cut);
  resolve_targets(function, layout, origin);
  decode_control(function, layout);
  if (layout.instruction_bytes == 8) std::ranges::for_each(function.instructions, extend_short_immediates);
  listed.code.sections.push_back({function.name, 0});
  listed.code.instructions = std::move(function.instructions);
  keep_own_locations(listed.code, locations);
  return listed;
}

}  // namespace lanewise::sass
