#include <fmt/core.h>

#include <algorithm>

#include "base/wording.hpp"
#include "findings/rules.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/registers.hpp"

namespace lanewise::findings {
namespace {

enum class Step : std::uint8_t { kOther, kWiden, kCompute, kNarrow };

Step step_of(const sass::Instruction& instruction) {
  const sass::Opcode& opcode = sass::opcode(instruction);
  if (opcode.category == sass::Category::kFp64) return Step::kCompute;
  if (opcode.category != sass::Category::kConversion) return Step::kOther;
  const auto [to, from] = sass::conversion_types(instruction);
  if (to == "F64") return from == "F32" ? Step::kWiden : from == "F64" ? Step::kCompute : Step::kOther;
  return from == "F64" ? Step::kNarrow : Step::kOther;
}

// The first line of the statement that an instruction belongs to.
SourceLine statement_of(const Observation& seen, std::uint32_t index) {
  SourceLine where = seen.listing.line_of(index);
  for (;; --where.line) {
    std::string_view above = seen.listing.source_text({where.file, where.line - 1});
    above = above.substr(0, above.find("//"));
    const std::size_t last = above.find_last_not_of(" \t");
    const bool continues = (last != std::string_view::npos &&
                            std::string_view("+-*/=(,?").find(above[last]) != above.npos && !above.ends_with("*/")) ||
                           seen.listing.source_text(where).find_first_of("+-*/?:") == 0;
    if (!continues || where.line <= 1) return where;
  }
}

// The instructions that last wrote what this one reads, in the order of the listing.
Instructions producers(const Observation& seen, std::uint32_t consumer) {
  const int sm_version = seen.launch.code.sm_version;
  std::vector<sass::RegisterId> wanted = sass::registers_used(seen.instruction(consumer), sm_version).reads;
  Instructions found;
  for (std::uint32_t index = consumer; index-- > 0 && !wanted.empty();) {
    if (seen.counts(index).enabled_lanes == 0) continue;
    for (const sass::RegisterId written : sass::registers_used(seen.instruction(index), sm_version).writes)
      if (std::erase(wanted, written) != 0) found.push_back(index);
  }
  return found;
}

// Floats go in, fp64 arithmetic follows, and no double comes in from elsewhere or is kept.
bool is_promoted(const Observation& seen, const Instructions& statement) {
  bool widens = false, computes = false;
  std::uint64_t most_computed = 0, most_finished = 0;
  for (const std::uint32_t index : statement) {
    if (seen.listing.source_text(seen.listing.line_of(index)).find("double") != std::string_view::npos) return false;
    const Step step = step_of(seen.instruction(index));
    const bool compares = index == statement.back() && seen.instruction(index).mnemonic == "DSETP";
    if (step == Step::kNarrow || compares) most_finished = std::max(most_finished, seen.counts(index).executed);
    widens |= step == Step::kWiden;
    computes |= step == Step::kCompute;
    if (step == Step::kWiden) most_computed = std::max(most_computed, seen.counts(index).executed);
  }
  // Many widenings for one result are a sum that is kept in double on purpose.
  if (!computes || most_finished == 0 || most_computed > most_finished) return false;

  for (const std::uint32_t index : statement) {
    if (step_of(seen.instruction(index)) == Step::kWiden) continue;
    for (const std::uint32_t producer : producers(seen, index)) {
      const sass::Instruction& source = seen.instruction(producer);
      const sass::Opcode& opcode = sass::opcode(source);
      const bool loads_double = opcode.access == sass::MemoryKind::kLoad && sass::access_bytes(source) >= 8 &&
                                opcode.space != sass::MemorySpace::kConstant && !source.has("CONSTANT");
      if (loads_double || (step_of(source) == Step::kCompute && !std::ranges::binary_search(statement, producer)))
        return false;
      widens |= step_of(source) == Step::kWiden;
    }
  }
  return widens;
}

Flaw flaw_of(const Observation& seen, Instructions statement) {
  measure::WhatIf remedy;
  std::uint64_t computed = 0, converted = 0;
  for (const std::uint32_t index : statement) {
    const bool computes = step_of(seen.instruction(index)) == Step::kCompute;
    (computes ? remedy.cheap : remedy.removed).push_back(index);
    (computes ? computed : converted) += seen.counts(index).executed;
  }
  std::iter_swap(statement.begin(), std::ranges::find(statement, remedy.cheap.front()));
  const double warps = seen.counts(0).executed;
  return {std::move(statement),
          fmt::format("Floats are widened to double, computed on and narrowed again. That takes each warp {} fp64 "
                      "instructions and {} conversions.",
                      rounded_text(computed / warps), rounded_text(converted / warps)),
          "Give literals an f (0.1f, not 0.1), make scalar arguments float, and call the float functions (powf, sinf).",
          std::move(remedy), static_cast<double>(computed + converted)};
}

}  // namespace

Flaws double_promotion(const Observation& seen) {
  const Instructions steps = seen.select([&](std::uint32_t index) {
    const std::string& name = seen.instruction(index).mnemonic;
    return (name[0] == 'D' || name[0] == 'F') && step_of(seen.instruction(index)) != Step::kOther;
  });
  if (std::ranges::none_of(steps, [&](std::uint32_t i) { return step_of(seen.instruction(i)) == Step::kWiden; }))
    return {};

  std::map<SourceLine, Instructions> statements;
  for (const std::uint32_t index : steps) statements[statement_of(seen, index)].push_back(index);
  Flaws flaws;
  for (const auto& [line, statement] : statements)
    if (is_promoted(seen, statement)) flaws.push_back(flaw_of(seen, statement));
  return flaws;
}

}  // namespace lanewise::findings
