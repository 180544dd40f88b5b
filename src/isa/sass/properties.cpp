#include "isa/sass/properties.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "base/sixteen_bit_float.hpp"

namespace lanewise::sass {
namespace {

std::uint32_t sixteen_bit_pattern(const Operand& operand, bool bfloat) {
  return operand.kind == OperandKind::kInteger ? operand.integer & 0xffff : sixteen_bit_float(operand.real, bfloat);
}

bool is_literal(const Operand& operand) {
  return operand.kind == OperandKind::kFloat || operand.kind == OperandKind::kInteger;
}

// "16816" and "8x8x4" both give m, n and k.
std::optional<MatrixShape> parse_shape(std::string_view text) {
  MatrixShape shape;
  const auto next = [&text] { return static_cast<std::uint32_t>(scan::take_number(text).value_or(0) & 0xfff); };
  if (scan::contains(text, "x")) {
    shape.m = next();
    if (scan::take(text, 'x')) shape.n = next();
    if (scan::take(text, 'x')) shape.k = next();
  } else {
    shape.m = scan::take(text, "16") ? 16 : scan::take(text, '8') ? 8 : 0;
    shape.n = scan::take(text, '8') ? 8 : 0;
    shape.k = next();
  }
  if (shape.m == 0 || shape.n == 0 || shape.k == 0) return std::nullopt;
  return shape;
}

std::uint32_t matrix_input_bits(const Instruction& instruction) {
  switch (instruction.mnemonic.front()) {
    case 'D': return 64;
    case 'H': return instruction.has("TF32") ? 32 : 16;
    case 'B': return 1;
    case 'O': return 4;
    default: return modifier_among(instruction, "S4 U4").empty() ? 8 : 4;
  }
}

bool is_closing_branch(const Code& code, std::size_t index, std::size_t begin) {
  const Instruction& branch = code.instructions[index];
  if (branch.mnemonic != "BRA" || !is_unconditional(branch) || branch.operands.size() != 1) return false;
  const Operand& target = branch.operands.front();
  if (target.kind == OperandKind::kTarget && target.integer == branch.offset) return true;
  // A cut listing may have lost the label or the addresses. Nothing else leads nowhere straight after the end.
  const bool leads_back = target.kind == OperandKind::kTarget && target.integer < branch.offset;
  if (index == begin || leads_back) return false;
  const Instruction& previous = code.instructions[index - 1];
  const Flow flow = opcode(previous).flow;
  return (flow == Flow::kExit || flow == Flow::kReturn) && is_unconditional(previous);
}

}  // namespace

std::string_view modifier_among(const Instruction& instruction, std::string_view list) {
  for (const std::string& modifier : instruction.modifiers)
    if (scan::is_one_of(modifier, list)) return modifier;
  return {};
}

bool is_register(const Operand& operand) {
  return operand.kind == OperandKind::kRegister || operand.kind == OperandKind::kUniformRegister;
}

bool is_predicate(const Operand& operand) {
  return operand.kind == OperandKind::kPredicate || operand.kind == OperandKind::kUniformPredicate;
}

bool is_zero(const Operand& operand) {
  if (operand.inverted) return false;
  if (is_register(operand)) return operand.index == kZeroRegister;
  return is_literal(operand) && operand.integer == 0 && operand.real == 0;
}

bool is_true(const Operand& operand) {
  return is_predicate(operand) && operand.index == kTruePredicate && !operand.inverted;
}

bool is_unconditional(const Instruction& instruction) {
  if (instruction.guard && !is_true(*instruction.guard)) return false;
  if (opcode(instruction).flow == Flow::kNext) return true;
  const auto is_condition = [](const Operand& operand) {
    return is_predicate(operand) ? !is_true(operand) : operand.name.starts_with("CC.");
  };
  return std::none_of(instruction.operands.begin(), instruction.operands.end(), is_condition) &&
         modifier_among(instruction, "DIV CONV").empty();
}

bool never_runs(const Instruction& instruction) {
  return instruction.guard && instruction.guard->index == kTruePredicate && instruction.guard->inverted;
}

const Operand* find_operand(const Instruction& instruction, OperandKind kind) {
  for (auto operand = instruction.operands.rbegin(); operand != instruction.operands.rend(); ++operand)
    if (operand->kind == kind) return &*operand;
  return nullptr;
}

std::optional<std::uint32_t> constant_moved_by_hfma2(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.mnemonic != "HFMA2" || operands.size() != 5 || !is_zero(operands[1]) || !is_zero(operands[2]) ||
      !is_literal(operands[3]) || !is_literal(operands[4]))
    return std::nullopt;
  const bool bfloat = instruction.has("BF16_V2");
  return sixteen_bit_pattern(operands[3], bfloat) << 16 | sixteen_bit_pattern(operands[4], bfloat);
}

bool is_disguised_move(const Instruction& instruction) {
  if (instruction.mnemonic != "IMAD") return constant_moved_by_hfma2(instruction).has_value();
  return instruction.operands.size() == 4 && (is_zero(instruction.operands[1]) || is_zero(instruction.operands[2])) &&
         modifier_among(instruction, "X WIDE HI").empty();
}

std::optional<MatrixShape> matrix_shape(const Instruction& instruction) {
  if (opcode(instruction).category != Category::kTensor) return std::nullopt;
  std::optional<MatrixShape> shape;
  for (const std::string& modifier : instruction.modifiers)
    if (!shape) shape = parse_shape(modifier);
  if (!shape) return std::nullopt;
  shape->input_bits = matrix_input_bits(instruction);
  shape->accumulator_bits = shape->input_bits == 64 ? 64 : modifier_among(instruction, "F16 F32") == "F16" ? 16 : 32;
  shape->warps = instruction.mnemonic.ends_with("GMMA") ? 4 : 1;
  return shape;
}

Flops flops(const Instruction& instruction) {
  const Opcode& row = opcode(instruction);
  Flops result;
  if (const std::optional<MatrixShape> shape = matrix_shape(instruction)) {
    result.tensor = std::uint64_t{2} * shape->m * shape->n * shape->k / shape->warps;
    // Volta makes four 8x8x4 products at a time, in two steps, or four where it accumulates in fp32.
    if (!modifier_among(instruction, "STEP0 STEP1 STEP2 STEP3").empty() && shape->accumulator_bits == 16)
      result.tensor *= 2;
  }
  if (row.arithmetic == Arithmetic::kNone) return result;
  const std::uint32_t each = row.arithmetic == Arithmetic::kMultiplyAdd ? 2 : 1;
  if (row.category == Category::kFp64) result.fp64 = each;
  if (row.category == Category::kFp32) result.fp32 = row.base.ends_with('2') ? 2 * each : each;
  const bool converts = row.base == "HADD2" && instruction.has("F32");
  if (row.category == Category::kFp16 && !converts && !constant_moved_by_hfma2(instruction)) result.fp16 = 2 * each;
  return result;
}

std::uint32_t access_bytes(const Instruction& instruction) {
  if (opcode(instruction).access == MemoryKind::kNone) return 0;
  if (instruction.mnemonic == "LDSM" || instruction.mnemonic == "STSM")
    return instruction.has("4") ? 16 : instruction.has("2") ? 8 : 4;
  constexpr std::pair<std::string_view, std::uint32_t> kWidths[] = {
      {"U8 S8 8", 1}, {"U16 S16 16", 2}, {"64 U64 S64 F64 F32x2 F16x4 BF16x4", 8}, {"128 F32x4 F16x8 BF16x8", 16},
      {"96", 12},     {"256", 32}};
  for (const auto& [names, bytes] : kWidths)
    if (!modifier_among(instruction, names).empty()) return bytes;
  return 4;
}

ConversionTypes conversion_types(const Instruction& instruction) {
  const std::string_view base = opcode(instruction).base;
  const bool from_integer = base.starts_with('I'), to_integer = scan::peek(base, 2) == 'I';
  ConversionTypes types;
  for (const std::string& modifier : instruction.modifiers) {
    const bool integer = scan::is_one_of(modifier, "U8 S8 U16 S16 U32 S32 U64 S64");
    if (!integer && !scan::is_one_of(modifier, "F16 BF16 F32 TF32 F64 E4M3 E5M2")) continue;
    (integer == to_integer && types.to.empty() ? types.to : types.from) = modifier;
  }
  if (types.to.empty()) types.to = to_integer ? "S32" : base == "F2FP" ? "F16" : "F32";
  if (types.from.empty()) types.from = base == "FRND" ? types.to : from_integer ? "S32" : "F32";
  return types;
}

SectionRange section_range(const Code& code, std::size_t section) {
  SectionRange range;
  range.begin = section < code.sections.size() ? code.sections[section].first_instruction : 0;
  range.end =
      section + 1 < code.sections.size() ? code.sections[section + 1].first_instruction : code.instructions.size();
  range.body_end = range.end;
  const auto drop_nops = [&] {
    while (range.body_end > range.begin && code.instructions[range.body_end - 1].mnemonic == "NOP") --range.body_end;
  };
  drop_nops();
  if (range.body_end > range.begin && is_closing_branch(code, range.body_end - 1, range.begin)) --range.body_end;
  drop_nops();
  return range;
}

}  // namespace lanewise::sass
