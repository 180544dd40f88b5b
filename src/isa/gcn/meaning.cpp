#include "isa/gcn/meaning.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/amd/words.hpp"
#include "isa/gcn/matrix.hpp"
#include "isa/gcn/memory.hpp"

namespace lanewise::gcn {
namespace {

std::string access_meaning(const Instruction& instruction, const amd::Access& access) {
  constexpr const char* kSpaces[] = {"global memory", "scratch memory", "LDS", "constant memory", "an image"};
  std::vector<std::string> parts = address_operands(instruction);
  if (access.offset != 0 || parts.empty()) parts.push_back(std::to_string(access.offset));
  const std::string place = fmt::format("{} of {} at {}", counted(access.bytes, "byte"),
                                        kSpaces[static_cast<std::size_t>(access.space)], joined(parts, " + "));
  switch (access.direction) {
    case amd::Direction::kLoad: return data_operand(instruction) + " = " + place;
    case amd::Direction::kStore: return place + " = " + data_operand(instruction);
    case amd::Direction::kAtomic: break;
  }
  std::string_view operation = instruction.mnemonic->stem;
  scan::take(operation, "atomic_");
  return fmt::format("atomic {} on {}", scan::take_until(operation, '_'), place);
}

std::string comparison(const Mnemonic& mnemonic, std::vector<std::string> operands) {
  constexpr std::pair<std::string_view, std::string_view> kRelations[] = {{"eq", "{1} == {2}"},
                                                                          {"ne", "{1} != {2}"},
                                                                          {"lg", "{1} != {2}"},
                                                                          {"neq", "{1} != {2}"},
                                                                          {"lt", "{1} < {2}"},
                                                                          {"le", "{1} <= {2}"},
                                                                          {"gt", "{1} > {2}"},
                                                                          {"ge", "{1} >= {2}"},
                                                                          {"nlt", "!({1} < {2})"},
                                                                          {"nle", "!({1} <= {2})"},
                                                                          {"ngt", "!({1} > {2})"},
                                                                          {"nge", "!({1} >= {2})"},
                                                                          {"nlg", "!({1} <> {2})"},
                                                                          {"u", "{1} or {2} is NaN"},
                                                                          {"o", "neither {1} nor {2} is NaN"},
                                                                          {"class", "{1} is in a class that {2} names"},
                                                                          {"bitcmp0", "bit {2} of {1} is 0"},
                                                                          {"bitcmp1", "bit {2} of {1} is 1"},
                                                                          {"f", "false"}};
  const std::string_view name = std::string_view(mnemonic.stem).substr(mnemonic.stem.rfind('_') + 1);
  if (operands.size() == 2) operands.insert(operands.begin(), mnemonic.family == Family::kScalar ? "scc" : "vcc");
  std::string_view test = "true";
  for (const auto& [relation, pattern] : kRelations)
    if (name == relation) test = pattern;
  const bool masks = mnemonic.stem.starts_with("cmpx") || mnemonic.stem.starts_with("cmpsx");
  return amd::filled(masks ? "go on with the lanes where " : "{0} = ", operands) + amd::filled(test, operands);
}

// Instructions that give a carry or a flag name its register second.
bool has_second_result(const Operation& operation) {
  const Mnemonic& mnemonic = *operation.mnemonic;
  if (mnemonic.family != Family::kVector) return false;
  return (mnemonic.is(Role::kAdd) && operation.operands.size() > 3) || mnemonic.stem == "div_scale" ||
         (mnemonic.stem == "mad" && operation.operands.size() > 4);
}

std::string operation_meaning(const Operation& operation) {
  const Mnemonic& mnemonic = *operation.mnemonic;
  if (!mnemonic.opcode) return "not known to lanewise";
  std::vector<std::string> operands = operation.operands;
  const bool reads_floats = !mnemonic.types.empty() && mnemonic.types.back() == "f32";
  for (std::string& operand : operands)
    if (const auto bits = amd::integer(operand);
        bits && reads_floats && operand.starts_with("0x") && !scan::contains(mnemonic.stem, "class"))
      operand = fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(*bits)));
  if (mnemonic.is(Role::kCompare)) return comparison(mnemonic, operands);

  std::string remarks;
  if (has_second_result(operation) && operands.size() > 1) {
    if (mnemonic.is(Role::kAdd)) remarks = "; the carry goes to " + operands[1];
    operands.erase(operands.begin() + 1);
  }
  if (mnemonic.is(Role::kConvert) && mnemonic.types.size() == 2)
    remarks += fmt::format(" from {} to {}", mnemonic.types[1], mnemonic.types[0]);
  if (mnemonic.packed) remarks += ", on two packed values";
  if (const std::optional<MatrixShape> shape = matrix_shape(mnemonic))
    remarks += fmt::format(" ({} of {}x{} by {}x{})", counted(shape->blocks, "product"), shape->m, shape->k, shape->k,
                           shape->n);
  if (mnemonic.text.ends_with("dpp")) remarks += ", reading from another lane";
  return amd::filled(mnemonic.opcode->meaning, operands) + remarks;
}

}  // namespace

std::string meaning(const Instruction& instruction, const std::optional<amd::Access>& access) {
  if (access) return access_meaning(instruction, *access);
  std::string text = operation_meaning(instruction);
  for (const Operation& second : instruction.dual) text += "; at the same time " + operation_meaning(second);
  return text;
}

}  // namespace lanewise::gcn
