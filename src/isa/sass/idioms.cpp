#include "isa/sass/idioms.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/sass/idiom_search.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

void find_xmad_products(IdiomSearch& search) {
  for (std::uint32_t index = 0; index < search.flow.size(); ++index) {
    if (!search.is(index, "XMAD", "CBCC") || !search.is_free(index)) continue;
    IdiomSearch::Members members = {index};
    for (const Dataflow::Link& input : search.flow.inputs(index))
      if (search.is(input.instruction, "XMAD") && !search.is(input.instruction, "XMAD", "PSL"))
        members.insert(input.instruction);
    search.add({.kind = IdiomKind::kIntegerMultiply, .anchor = index, .result = index}, members);
  }
}

void find_wide_addresses(IdiomSearch& search) {
  const Dataflow& flow = search.flow;
  const auto computes = [&](std::optional<std::uint32_t> index) {
    return index && search.is_free(*index) && flow.row(*index).category == Category::kInteger &&
           !is_disguised_move(flow.instruction(*index));
  };
  for (std::uint32_t index = 0; index < flow.size(); ++index) {
    const Operand* address = find_operand(flow.instruction(index), OperandKind::kAddress);
    if (address == nullptr || address->base == kZeroRegister) continue;
    const auto low = flow.writer(index, address->base), high = flow.writer(index, address->base + 1);
    if (!computes(low) || !computes(high) || (low != high && !flow.instruction(*high).has("X"))) continue;
    IdiomSearch::Members members = {*low, *high};
    search.absorb(members, [&](std::uint32_t other) {
      const auto outputs = flow.outputs(other);
      return (search.is(other, "SHF", "HI") || search.is(other, "SHR")) &&
             std::none_of(outputs.begin(), outputs.end(), [&](const auto& use) { return use.instruction == *low; });
    });
    search.add({.kind = IdiomKind::kWideAddress, .anchor = *low, .result = *low, .bits = 64}, members);
  }
}

}  // namespace

bool IdiomSearch::is(std::uint32_t index, std::string_view mnemonics, std::string_view modifier) const {
  return scan::is_one_of(flow.row(index).base, mnemonics) &&
         (modifier.empty() || flow.instruction(index).has(modifier));
}

std::optional<std::uint32_t> IdiomSearch::input_that_is(std::uint32_t index, std::string_view mnemonics) const {
  for (const Dataflow::Link& input : flow.inputs(index))
    if (!input.kept && is(input.instruction, mnemonics)) return input.instruction;
  return std::nullopt;
}

const Operand* IdiomSearch::lone_source(std::uint32_t index) const {
  const Instruction& instruction = flow.instruction(index);
  if (instruction.operands.size() < 2) return nullptr;
  if (is_disguised_move(instruction)) return &instruction.operands.back();
  if (is(index, "MOV IABS I2I R2UR LDC ULDC LDCU")) return &instruction.operands[1];
  if (!is(index, "IADD IADD3 VIADD LOP LOP3") || instruction.has("X")) return nullptr;
  const std::size_t first = destination_count(instruction);
  const Operand* found = nullptr;
  for (std::size_t at = first; at < std::min(first + 3, instruction.operands.size()); ++at) {
    if (is_zero(instruction.operands[at])) continue;
    if (found != nullptr) return nullptr;
    found = &instruction.operands[at];
  }
  return found;
}

void IdiomSearch::absorb(Members& members, const Test& test) const {
  const auto is_inside = [&](const Dataflow::Link& use) {
    return members.contains(use.instruction) || !is_free(use.instruction);
  };
  for (std::vector<std::uint32_t> work(members.begin(), members.end()); !work.empty();) {
    const std::uint32_t member = work.back();
    work.pop_back();
    for (const Dataflow::Link& input : flow.inputs(member)) {
      const std::uint32_t writer = input.instruction;
      const auto outputs = flow.outputs(writer);
      if (members.contains(writer) || !is_free(writer) || !test(writer) ||
          !std::all_of(outputs.begin(), outputs.end(), is_inside))
        continue;
      members.insert(writer);
      work.push_back(writer);
    }
  }
}

void IdiomSearch::add(Idiom idiom, const Members& members) {
  idioms.push_back(std::move(idiom));
  extend(idioms.back(), members);
  if (idioms.back().instructions.empty()) idioms.pop_back();
}

void IdiomSearch::extend(Idiom& idiom, const Members& members) {
  for (const std::uint32_t member : members) {
    if (!is_free(member)) continue;
    owners_[member] = static_cast<std::uint32_t>(&idiom - idioms.data());
    idiom.instructions.push_back(member);
  }
  std::sort(idiom.instructions.begin(), idiom.instructions.end());
}

std::string_view name(IdiomKind kind) {
  switch (kind) {
    case IdiomKind::kIntegerDivision: return "integer division";
    case IdiomKind::kIntegerModulo: return "integer modulo";
    case IdiomKind::kIntegerDivisionAndModulo: return "integer division and modulo";
    case IdiomKind::kDivisionByConstant: return "integer division by a constant";
    case IdiomKind::kFloatDivision: return "fp32 division";
    case IdiomKind::kFloatReciprocal: return "fp32 reciprocal";
    case IdiomKind::kFloatSquareRoot: return "fp32 square root";
    case IdiomKind::kDoubleDivision: return "fp64 division";
    case IdiomKind::kDoubleReciprocal: return "fp64 reciprocal";
    case IdiomKind::kDoubleSquareRoot: return "fp64 square root";
    case IdiomKind::kWideAddress: return "64-bit address";
    case IdiomKind::kIntegerMultiply: return "32-bit multiply";
    case IdiomKind::kDisguisedMove: return "move";
  }
  return {};
}

std::vector<Idiom> find_idioms(const Code& code, const Dataflow& dataflow) {
  IdiomSearch search(dataflow);
  find_integer_divisions(search);
  find_routine_calls(search);
  find_divisions_by_constants(search);
  find_xmad_products(search);
  find_wide_addresses(search);
  for (std::uint32_t index = 0; index < dataflow.size(); ++index)
    if (search.is_free(index) && is_disguised_move(code.instructions[index]))
      search.add({.kind = IdiomKind::kDisguisedMove, .anchor = index, .result = index}, {index});
  std::sort(search.idioms.begin(), search.idioms.end(),
            [](const Idiom& a, const Idiom& b) { return a.instructions.front() < b.instructions.front(); });
  return std::move(search.idioms);
}

std::vector<Idiom> find_idioms(const Code& code) { return find_idioms(code, Dataflow(code)); }

}  // namespace lanewise::sass
