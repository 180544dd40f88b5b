#include "measure/numerics/float_code.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <set>

#include "base/scan.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::measure {
namespace {

using exec::Format;
using sass::Category;
using sass::Dataflow;
using sass::Operand;

constexpr int kLongSum = 4;          // fused multiply-adds
constexpr int kShortExpression = 4;  // operations after the one in question

std::optional<Format> format_named(std::string_view name) {
  if (name == "F64") return exec::kF64;
  if (name == "F32" || name == "TF32") return exec::kF32;
  if (name == "F16") return exec::kF16;
  return name == "BF16" ? std::optional(exec::kBf16) : std::nullopt;
}

bool is_data(const Dataflow::Link& link) { return link.id < sass::kFirstPredicate && !link.kept; }

// Whether its result is one of its operands, or part of one.
bool passes_values_on(const sass::Instruction& instruction) {
  return moved_operand(instruction) != nullptr ||
         scan::is_one_of(sass::opcode(instruction).base, "SEL FSEL SHFL PRMT R2UR");
}

bool is_addend(const Sum& sum, sass::RegisterId id) {
  const auto names = [&](const Operand* operand) {
    return sass::is_register(*operand) && sass::register_id(*operand) == id;
  };
  return sum.c != nullptr && (names(sum.c) || (sum.b == nullptr && names(sum.a)));
}

// The most fused multiply-adds that a running sum passes in one direction, within `steps` instructions.
int fused_in_chain(const Dataflow& flow, std::uint32_t from, bool forward, int steps) {
  int most = 0;
  for (const Dataflow::Link& link : forward ? flow.outputs(from) : flow.inputs(from)) {
    if (steps == 0 || most >= kLongSum) break;
    const sass::Instruction& other = flow.instruction(link.instruction);
    const std::optional<Sum> sum = sum_of(other), reader = forward ? sum : sum_of(flow.instruction(from));
    if (!is_data(link) || (reader && !is_addend(*reader, link.id)) ||
        !(sum ? sum->c != nullptr : moved_operand(other) != nullptr))
      continue;
    most =
        std::max(most, (sum && sum->is_fused() ? 1 : 0) + fused_in_chain(flow, link.instruction, forward, steps - 1));
  }
  return most;
}

}  // namespace

std::string_view precision_name(Format format) {
  return format == exec::kF64 ? "fp64" : format == exec::kF32 ? "fp32" : format == exec::kF16 ? "fp16" : "bf16";
}

std::optional<Format> result_format(const sass::Instruction& instruction) {
  const sass::Opcode& row = sass::opcode(instruction);
  if (row.base.find("SETP") != std::string_view::npos || scan::is_one_of(row.base, "FSEL FCHK") ||
      sass::is_disguised_move(instruction))
    return std::nullopt;
  switch (row.category) {
    case Category::kFp64: return exec::kF64;
    case Category::kFp32: return exec::kF32;
    case Category::kFp16:
      return instruction.has("F32") ? exec::kF32 : instruction.has("BF16_V2") ? exec::kBf16 : exec::kF16;
    case Category::kSpecialFunction:
      return format_named(sass::modifier_among(instruction, "F16 BF16")).value_or(exec::kF32);
    case Category::kConversion: return format_named(sass::conversion_types(instruction).to);
    case Category::kTensor:
      return row.base == "DMMA" ? exec::kF64 : format_named(sass::modifier_among(instruction, "F16 F32"));
    default: return std::nullopt;
  }
}

std::optional<Sum> sum_of(const sass::Instruction& instruction) {
  const sass::Opcode& row = sass::opcode(instruction);
  const std::optional<Format> format = result_format(instruction);
  if (!format || row.arithmetic == sass::Arithmetic::kNone || row.category == Category::kTensor ||
      (format->width == 16) != row.base.ends_with('2') || row.base.starts_with("FH"))
    return std::nullopt;
  std::vector<const Operand*> terms;
  for (std::size_t at = 1; at < instruction.operands.size(); ++at) {
    terms.push_back(&instruction.operands[at]);
    if (format->width == 16 && terms.back()->kind == sass::OperandKind::kFloat && ++at == instruction.operands.size())
      return std::nullopt;
  }
  if (terms.size() != (row.arithmetic == sass::Arithmetic::kMultiplyAdd ? 3 : 2)) return std::nullopt;
  if (row.arithmetic == sass::Arithmetic::kAdd) return Sum{*format, terms[0], nullptr, terms[1]};
  if (row.arithmetic == sass::Arithmetic::kMultiply) return Sum{*format, terms[0], terms[1], nullptr};
  const bool times_one = format->width == 16 && terms[1]->real == 1 && (terms[1] + 1)->real == 1;
  const bool plus_nothing =
      format->width == 16 && sass::is_register(*terms[2]) && sass::is_zero(*terms[2]) && !times_one;
  return Sum{*format, terms[0], times_one ? nullptr : terms[1], plus_nothing ? nullptr : terms[2]};
}

const Operand* moved_operand(const sass::Instruction& instruction) {
  if (instruction.operands.size() < 2) return nullptr;
  if (sass::opcode(instruction).base == "MOV") return &instruction.operands[1];
  return sass::is_disguised_move(instruction) && !instruction.operands.back().negated ? &instruction.operands.back()
                                                                                      : nullptr;
}

Source source_of(const Dataflow& flow, std::uint32_t reader, const Operand& operand) {
  Source source{reader, &operand, std::nullopt};
  for (int moves = 0; moves < 8 && sass::is_register(*source.operand); ++moves) {
    source.writer = flow.writer(source.reader, *source.operand);
    const Operand* moved = source.writer ? moved_operand(flow.instruction(*source.writer)) : nullptr;
    if (moved == nullptr) break;
    source = {*source.writer, moved, std::nullopt};
  }
  return source;
}

std::optional<std::uint32_t> product_behind(const Dataflow& flow, std::uint32_t reader, const Operand& operand) {
  const std::optional<std::uint32_t> writer = source_of(flow, reader, operand).writer;
  const std::optional<Sum> sum = writer ? sum_of(flow.instruction(*writer)) : std::nullopt;
  return sum && sum->c == nullptr ? writer : std::nullopt;
}

double literal_magnitude(const Dataflow& flow, std::uint32_t reader, const Operand* operand, exec::Format format) {
  if (operand == nullptr) return 0;
  if (operand->kind == sass::OperandKind::kFloat) return std::abs(operand->real);
  if (!sass::is_register(*operand) || sass::is_zero(*operand) || format.width == 16) return 0;
  Operand upper = *operand;
  upper.index += format == exec::kF64 ? 1 : 0;
  const std::optional<std::uint32_t> writer = flow.writer(reader, upper);
  if (!writer) return 0;
  std::optional<std::uint32_t> bits = sass::constant_moved_by_hfma2(flow.instruction(*writer));
  if (const Operand* moved = moved_operand(flow.instruction(*writer));
      moved != nullptr && moved->kind == sass::OperandKind::kInteger)
    bits = moved->integer;
  if (!bits) return 0;
  return std::abs(format == exec::kF64 ? std::bit_cast<double>(std::uint64_t{*bits} << 32)
                                       : std::bit_cast<float>(*bits));
}

bool accumulates(const Dataflow& flow, std::uint32_t fused) {
  return 1 + fused_in_chain(flow, fused, false, 2 * kLongSum) + fused_in_chain(flow, fused, true, 2 * kLongSum) >=
         kLongSum;
}

std::vector<sass::RegisterId> stored_registers(const sass::Instruction& instruction) {
  const auto& operands = instruction.operands;
  const auto address = std::ranges::find(operands, sass::OperandKind::kAddress, &Operand::kind);
  if (sass::opcode(instruction).access == sass::MemoryKind::kLoad || operands.end() - address < 2 ||
      address[1].kind != sass::OperandKind::kRegister || sass::is_zero(address[1]))
    return {};
  std::vector<sass::RegisterId> ids;
  for (std::uint32_t at = 0; at * 4 < std::min(sass::access_bytes(instruction), 16U); ++at)
    ids.push_back(address[1].index + at);
  return ids;
}

std::optional<Format> format_of(const Dataflow& flow, std::uint32_t reader, sass::RegisterId id) {
  std::set<std::uint32_t> seen;
  std::deque<std::uint32_t> writers;
  const auto follow = [&](std::uint32_t instruction, const auto& is_wanted) {
    for (const Dataflow::Link& link : flow.inputs(instruction))
      if (link.id < sass::kFirstPredicate && is_wanted(link.id) && seen.insert(link.instruction).second)
        writers.push_back(link.instruction);
  };
  follow(reader, [&](sass::RegisterId read) { return read == id; });
  std::set<sass::MemorySpace> spaces_seen;
  for (; !writers.empty(); writers.pop_front()) {
    const std::uint32_t writer = writers.front();
    const sass::Opcode& row = flow.row(writer);
    if (const std::optional<Format> format = result_format(flow.instruction(writer))) return format;
    if (passes_values_on(flow.instruction(writer)) || row.flow == sass::Flow::kCall || row.base == "LOP3")
      follow(writer, [](sass::RegisterId) { return true; });
    const bool is_staged = row.space == sass::MemorySpace::kShared || row.space == sass::MemorySpace::kLocal;
    if (!is_staged || !spaces_seen.insert(row.space).second) continue;
    for (std::uint32_t store = 0; store < flow.size(); ++store) {
      if (flow.row(store).space != row.space) continue;
      const std::vector<sass::RegisterId> stored = stored_registers(flow.instruction(store));
      follow(store, [&](sass::RegisterId read) { return std::ranges::count(stored, read) != 0; });
    }
  }
  return std::nullopt;
}

std::vector<Dataflow::Link> nearby_stores(const Dataflow& flow, std::uint32_t instruction) {
  std::vector<Dataflow::Link> stores;
  std::set<std::uint32_t> seen{instruction};
  for (std::deque<std::pair<std::uint32_t, int>> open{{instruction, 0}}; !open.empty(); open.pop_front()) {
    const auto [writer, operations] = open.front();
    for (const Dataflow::Link& link : flow.outputs(writer)) {
      const sass::Instruction& reader = flow.instruction(link.instruction);
      if (flow.row(link.instruction).access == sass::MemoryKind::kStore && is_data(link)) stores.push_back(link);
      const std::optional<Sum> sum = sum_of(reader);
      const bool is_free = passes_values_on(reader) || link.kept;
      const bool computes = result_format(reader) &&
                            flow.row(link.instruction).category != Category::kSpecialFunction &&
                            !(sum && sum->is_fused() && accumulates(flow, link.instruction));
      if (link.id < sass::kFirstPredicate && (is_free || (computes && operations < kShortExpression)) &&
          seen.insert(link.instruction).second)
        open.emplace_back(link.instruction, operations + (is_free ? 0 : 1));
    }
  }
  return stores;
}

bool feeds(const Dataflow& flow, std::uint32_t writer, std::uint32_t reader) {
  std::set<std::uint32_t> seen;
  for (std::deque<std::uint32_t> open{writer}; !open.empty() && !seen.contains(reader); open.pop_front())
    for (const Dataflow::Link& link : flow.outputs(open.front()))
      if (seen.insert(link.instruction).second) open.push_back(link.instruction);
  return seen.contains(reader);
}

}  // namespace lanewise::measure
