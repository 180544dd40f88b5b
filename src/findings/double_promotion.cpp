#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/wording.hpp"
#include "findings/rules.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::findings {
namespace {

enum class Step : std::uint8_t { kOther, kWiden, kCompute, kNarrow };

Step step_of(const sass::Instruction& instruction) {
  const sass::Opcode& opcode = sass::opcode(instruction);
  if (opcode.category == sass::Category::kFp64) return Step::kCompute;
  if (opcode.category != sass::Category::kConversion) return Step::kOther;
  const auto [to, from] = sass::conversion_types(instruction);
  if (to == "F64") return from == "F64" ? Step::kCompute : Step::kWiden;
  return from == "F64" ? Step::kNarrow : Step::kOther;
}

// Between float and double, where the other conversions are of integers.
bool converts_float(const sass::Instruction& instruction) {
  return instruction.mnemonic == "F2F" && step_of(instruction) != Step::kOther &&
         step_of(instruction) != Step::kCompute;
}

// The first line of the statement that an instruction belongs to: a line that is broken at an operator goes on.
SourceLine statement_of(const Observation& seen, std::uint32_t index) {
  SourceLine where = seen.listing.line_of(index);
  for (; where.line > 1; --where.line) {
    const std::string_view above = seen.code_at({where.file, where.line - 1});
    if (above.empty() || std::string_view(";{})").find(above.back()) != std::string_view::npos) {
      if (!above.ends_with(')') || seen.code_at(where).find_first_of("+-/?:") != 0) break;
    } else if (above.starts_with('#') || above.ends_with(':') || above.ends_with("else")) {
      break;
    }
  }
  return where;
}

// Its doubles end within it: narrowed, or compared. Many widenings for one result are a sum kept in double on purpose.
bool keeps_no_double(const Observation& seen, const Instructions& statement) {
  std::uint64_t most_widened = 0, most_finished = 0;
  for (const std::uint32_t index : statement) {
    const Step step = step_of(seen.instruction(index));
    const bool compares = index == statement.back() && seen.instruction(index).mnemonic == "DSETP";
    if (step == Step::kNarrow || compares) most_finished = std::max(most_finished, seen.counts(index).executed);
    if (step == Step::kWiden) most_widened = std::max(most_widened, seen.counts(index).executed);
  }
  return most_finished != 0 && most_widened <= most_finished;
}

bool loads_double(const sass::Instruction& instruction) {
  const sass::Opcode& opcode = sass::opcode(instruction);
  // The math functions load their coefficients as constants.
  return opcode.access == sass::MemoryKind::kLoad && sass::access_bytes(instruction) >= sizeof(double) &&
         opcode.space != sass::MemorySpace::kConstant && !instruction.has("CONSTANT");
}

// Floats go in or out, fp64 arithmetic lies between, and the author has asked for no double.
bool is_promoted(const Observation& seen, const SourceLine& first_line, const Instructions& statement) {
  if (has_word(seen.code_at(first_line), "double") || !keeps_no_double(seen, statement)) return false;
  bool has_float = false, computes = false, widens = false;
  for (const std::uint32_t index : statement) {
    if (has_word(seen.code_at(seen.listing.line_of(index)), "double")) return false;
    const Step step = step_of(seen.instruction(index));
    has_float |= converts_float(seen.instruction(index));
    computes |= step == Step::kCompute;
    widens |= step == Step::kWiden;
    if (step == Step::kWiden) continue;
    for (const sass::Dataflow::Link& input : seen.dataflow.inputs(index)) {
      const std::uint32_t producer = input.instruction;
      if (input.kept || seen.counts(producer).enabled_lanes == 0) continue;
      const sass::Instruction& source = seen.instruction(producer);
      const bool foreign = step_of(source) == Step::kCompute && !std::ranges::binary_search(statement, producer);
      if (foreign || loads_double(source)) return false;
      // Statements share the widening of a variable, unless the author made it.
      widens |= step_of(source) == Step::kWiden && !has_word(seen.code_at(seen.listing.line_of(producer)), "double");
      has_float |= converts_float(source);
    }
  }
  return has_float && computes && widens;
}

Flaw flaw_of(const Observation& seen, Instructions statement) {
  measure::WhatIf remedy;
  std::uint64_t computed = 0, converted = 0;
  for (const std::uint32_t index : statement) {
    const bool computes = step_of(seen.instruction(index)) == Step::kCompute;
    (computes ? remedy.cheap : remedy.removed).push_back(index);
    (computes ? computed : converted) += seen.counts(index).executed;
  }
  // A float literal fits in its instruction, where a double takes moves of its own.
  std::set<std::uint32_t> literal_moves;
  for (const std::uint32_t index : remedy.cheap)
    for (const sass::Dataflow::Link& input : seen.dataflow.inputs(index))
      if (seen.dataflow.inputs(input.instruction).empty() &&
          seen.dataflow.row(input.instruction).category == sass::Category::kMove)
        literal_moves.insert(input.instruction);
  remedy.removed.insert(remedy.removed.end(), literal_moves.begin(), literal_moves.end());
  std::iter_swap(statement.begin(), std::ranges::find(statement, remedy.cheap.front()));
  const double warps = seen.counts(0).executed;
  return {std::move(statement),
          fmt::format("A float expression is computed in double. Each warp's fp64 instructions here number {}, and its "
                      "conversions {}.",
                      rounded_text(computed / warps), rounded_text(converted / warps)),
          "Give literals an f (0.1f, not 0.1), make scalar arguments float, and call the float functions (powf, sinf).",
          std::move(remedy), static_cast<double>(computed + converted)};
}

}  // namespace

Flaws double_promotion(const Observation& seen) {
  if (seen.select([&](std::uint32_t index) { return converts_float(seen.instruction(index)); }).empty()) return {};
  const Instructions steps = seen.select([&](std::uint32_t i) { return step_of(seen.instruction(i)) != Step::kOther; });
  std::map<SourceLine, Instructions> statements;
  for (const std::uint32_t index : steps) statements[statement_of(seen, index)].push_back(index);
  Flaws flaws;
  for (const auto& [line, statement] : statements)
    if (is_promoted(seen, line, statement)) flaws.push_back(flaw_of(seen, statement));
  return flaws;
}

}  // namespace lanewise::findings
