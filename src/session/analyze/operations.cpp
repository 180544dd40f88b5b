// Counts operations as the author of the source would: a division is one, and index arithmetic is set apart.

#include <algorithm>
#include <map>

#include "base/scan.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/user_line.hpp"
#include "session/analyze/statics.hpp"

namespace lanewise::session {
namespace {

using sass::Category;

// What an instruction's result is for. Where it serves several, the last of them counts.
enum class Purpose : std::uint8_t { kNone, kControl, kAddress, kValue };

bool is_in_address(const sass::Instruction& instruction, sass::RegisterId id) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [id](const sass::Operand& operand) {
    const int uniform = id - sass::kFirstUniformRegister;
    const auto covers = [](int first, int index) {
      return first != sass::kZeroRegister && (index == first || index == first + 1);
    };
    return covers(operand.base, id) || covers(operand.uniform_base, uniform) || covers(operand.descriptor, uniform);
  });
}

bool is_stored(const sass::Instruction& access, sass::RegisterId id) {
  return std::any_of(access.operands.begin() + destination_count(access), access.operands.end(),
                     [id](const sass::Operand& operand) { return is_register(operand) && register_id(operand) == id; });
}

Purpose purpose_of_use(const sass::Dataflow& flow, const sass::Dataflow::Link& use, Purpose of_user) {
  const sass::Opcode& row = flow.row(use.instruction);
  const sass::Instruction& user = flow.instruction(use.instruction);
  if (use.kept) return of_user;
  if (user.guard && use.id == register_id(*user.guard)) return Purpose::kControl;
  if (row.flow == sass::Flow::kCall) return flow.outputs(use.instruction).empty() ? Purpose::kValue : of_user;
  if (row.category == Category::kControl || row.category == Category::kSynchronisation) return Purpose::kControl;
  if (row.category == Category::kTexture) return Purpose::kAddress;
  if (row.category != Category::kMemory) return of_user;
  return is_in_address(user, use.id) && !is_stored(user, use.id) ? Purpose::kAddress : Purpose::kValue;
}

std::vector<Purpose> find_purposes(const sass::Dataflow& flow) {
  std::vector<Purpose> purposes(flow.size());
  std::vector<std::uint32_t> work(flow.size());
  for (std::uint32_t index = 0; index < flow.size(); ++index) work[index] = index;
  while (!work.empty()) {
    const std::uint32_t index = work.back();
    work.pop_back();
    // In a fragment, a result may be used by code that was cut.
    Purpose purpose = flow.outputs(index).empty() ? Purpose::kValue : purposes[index];
    for (const sass::Dataflow::Link& use : flow.outputs(index))
      purpose = std::max(purpose, purpose_of_use(flow, use, purposes[use.instruction]));
    if (purpose == std::exchange(purposes[index], purpose)) continue;
    for (const sass::Dataflow::Link& input : flow.inputs(index)) work.push_back(input.instruction);
  }
  return purposes;
}

// One for each operator that it stands for: IMAD is a multiply and an add.
std::uint64_t integer_operators(const sass::Opcode& row, const sass::Instruction& instruction) {
  if (instruction.has("X") || instruction.has("EX")) return 0;  // the upper half of an operation
  const auto sources = std::span(instruction.operands).subspan(destination_count(instruction));
  const auto terms =
      std::count_if(sources.begin(), sources.begin() + std::min<std::ptrdiff_t>(3, std::ssize(sources)),
                    [](const sass::Operand& operand) { return !is_zero(operand) && !is_predicate(operand); });
  if (!scan::is_one_of(row.base, "IADD3 LOP3 IMAD XMAD LEA ISCADD VIADDMNMX VIMNMX3") || instruction.has("IADD"))
    return 1;
  return std::max<std::ptrdiff_t>(terms - 1, 1);
}

void count_idiom(const Study& study, const sass::Idiom& idiom, Purpose purpose, results::LineOperations& line) {
  using enum sass::IdiomKind;
  if (idiom.kind == kDisguisedMove) return;
  if (idiom.kind < kWideAddress) line.idioms.emplace_back(name(idiom.kind));
  if (idiom.kind >= kFloatDivision && idiom.kind < kWideAddress)
    ++line.floating_point;
  else if (purpose == Purpose::kValue && idiom.kind != kWideAddress)
    line.integer += idiom.kind == kIntegerDivisionAndModulo ? 2
                    : idiom.kind == kIntegerMultiply
                        ? integer_operators(study.flow.row(idiom.instructions.front()),
                                            study.flow.instruction(idiom.instructions.front()))
                        : 1;
  else
    ++(purpose == Purpose::kControl ? line.control : line.addressing);
}

void count_instruction(const sass::Opcode& row, const sass::Instruction& instruction, Purpose purpose,
                       results::LineOperations& line) {
  const sass::Flops flops = sass::flops(instruction);
  line.floating_point += flops.fp16 + flops.fp32 + flops.fp64 + (row.base == "MUFU" ? 1 : 0);
  if (sass::is_global_access(row)) {
    line.loads += row.access != sass::MemoryKind::kStore ? 1 : 0;
    line.stores += row.access != sass::MemoryKind::kLoad ? 1 : 0;
  }
  const bool is_integer = row.category == Category::kInteger || row.category == Category::kLogic;
  const bool moves_stack =
      is_integer && !instruction.operands.empty() && register_id(instruction.operands.front()) == 1;
  if (is_integer && purpose == Purpose::kValue && !moves_stack)
    line.integer += integer_operators(row, instruction);
  else if (is_integer && purpose != Purpose::kControl)
    line.addressing += instruction.has("X") ? 0 : 1;
  else if (is_integer || (purpose == Purpose::kControl && row.results == sass::Results::kTwo))
    ++line.control;
}

}  // namespace

std::vector<results::LineOperations> operations_as_written(const Study& study) {
  const std::vector<Purpose> purposes = find_purposes(study.flow);
  std::map<SourceLine, results::LineOperations> lines;
  std::vector<results::LineOperations*> by_location(study.code->locations.size() + 1);
  const auto line_of = [&](std::uint32_t index) -> results::LineOperations& {
    const sass::Instruction& instruction = study.flow.instruction(index);
    results::LineOperations*& line = by_location[instruction.location + 1];
    if (line == nullptr) line = &lines[user_line(*study.code, instruction)];
    return *line;
  };
  std::vector<bool> in_idiom(study.flow.size());
  for (const sass::Idiom& idiom : study.idioms)
    for (const std::uint32_t index : idiom.subroutine) in_idiom[index] = true;
  for (const sass::Idiom& idiom : study.idioms) {
    if (!in_idiom[idiom.anchor]) count_idiom(study, idiom, purposes[idiom.result], line_of(idiom.anchor));
    for (const std::uint32_t index : idiom.instructions) in_idiom[index] = true;
  }
  for (std::uint32_t index = 0; index < study.flow.size(); ++index)
    if (!in_idiom[index] && !never_runs(study.flow.instruction(index)))
      count_instruction(study.flow.row(index), study.flow.instruction(index), purposes[index], line_of(index));

  std::vector<results::LineOperations> operations;
  for (auto& [where, line] : lines) {
    if (line.integer + line.floating_point + line.addressing + line.control + line.loads + line.stores == 0) continue;
    line.file = where.file;
    line.line = where.line;
    operations.push_back(std::move(line));
  }
  return operations;
}

}  // namespace lanewise::session
