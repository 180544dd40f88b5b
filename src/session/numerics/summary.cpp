#include "session/numerics/summary.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "measure/numerics/float_code.hpp"

namespace lanewise::session {
namespace {

using measure::FloatStep;
using results::Origin;

constexpr std::size_t kMostCancellations = 5;
constexpr double kLeastMeanLoss = 1;

// Without line information, each instruction stands alone.
std::pair<SourceLine, std::uint32_t> place_of(const FloatKernel& kernel, std::uint32_t instruction) {
  const SourceLine where = kernel.listing->line_of(instruction);
  return {where, where.line == 0 ? instruction : 0};
}

results::Fusion fusion_of(const FloatKernel& kernel, const measure::Sightings& seen,
                          std::vector<std::uint32_t> instructions) {
  const sass::Dataflow& flow = kernel.study.flow;
  const SourceLine where = kernel.listing->line_of(instructions.front());
  results::Fusion fusion{.file = where.file, .line = where.line, .origin = *kernel.origins[instructions.front()]};
  measure::FusedRuns runs;
  for (std::uint32_t& instruction : instructions) {
    const FloatStep& step = kernel.plan.steps[instruction];
    if (step.kind != FloatStep::Kind::kSum) continue;
    fusion.runs += seen.counts[step.tally].runs;
    fusion.differing += step.is_watched ? seen.counts[step.tally].differing : 0;
    fusion.over_2_ulps += seen.counts[step.tally].far;
    const auto own = seen.fused_runs.find(step.tally);
    if (own == seen.fused_runs.end()) continue;
    if (own->second.example_weight() > runs.example_weight()) std::swap(instruction, instructions.front());
    runs += own->second;
  }
  const measure::Sum sum = *measure::sum_of(flow.instruction(instructions.front()));
  fusion.precision = measure::precision_name(sum.format);
  if (fusion.origin != Origin::kRoutine) {
    fusion.fused_product = kernel.product_text(instructions.front());
    if (const auto product = measure::product_behind(flow, instructions.front(), *sum.c))
      fusion.rounded_product = kernel.product_text(*product);
  }
  fusion.example = runs.example();
  fusion.errors = runs.errors();
  fusion.instructions = std::move(instructions);
  return fusion;
}

std::vector<results::Fusion> fusions_of(const FloatKernel& kernel, const measure::Sightings& seen) {
  std::map<std::tuple<std::pair<SourceLine, std::uint32_t>, Origin, std::string_view>, std::vector<std::uint32_t>>
      groups;
  for (std::uint32_t at = 0; at < kernel.origins.size(); ++at) {
    if (!kernel.origins[at]) continue;
    auto place = place_of(kernel, at);
    if (kernel.origins[at] == Origin::kRoutine || kernel.plan.steps[at].accumulates) place.second = 0;
    groups[{place, *kernel.origins[at],
            measure::precision_name(*measure::result_format(kernel.study.flow.instruction(at)))}]
        .push_back(at);
  }
  std::vector<results::Fusion> fusions;
  fusions.reserve(groups.size());
  for (auto& [key, instructions] : groups) fusions.push_back(fusion_of(kernel, seen, std::move(instructions)));
  return fusions;
}

// Math routines cancel on purpose, and their plain additions are known by the company that they keep.
bool is_in_routine(const FloatKernel& kernel, std::uint32_t instruction) {
  const auto is_routine = [&](std::uint32_t other) { return kernel.origins[other] == Origin::kRoutine; };
  const FloatStep& step = kernel.plan.steps[instruction];
  if (step.is_quiet || step.is_anchor || kernel.origins[instruction])
    return step.is_quiet || step.is_anchor || is_routine(instruction);
  const SourceLine line = kernel.listing->line_of(instruction);
  const auto shares_routine = [&](const sass::Dataflow::Link& link) {
    return is_routine(link.instruction) && !kernel.plan.steps[link.instruction].is_quiet &&
           kernel.listing->line_of(link.instruction) == line;
  };
  const sass::Dataflow& flow = kernel.study.flow;
  return std::ranges::any_of(flow.outputs(instruction), [&](const sass::Dataflow::Link& reader) {
    return shares_routine(reader) || std::ranges::any_of(flow.outputs(reader.instruction), shares_routine);
  });
}

std::vector<results::Cancellation> cancellations_of(const FloatKernel& kernel, const measure::Sightings& seen) {
  std::map<std::pair<SourceLine, std::uint32_t>, results::Cancellation> worst;
  for (std::uint32_t at = 0; at < kernel.plan.steps.size(); ++at) {
    const FloatStep& step = kernel.plan.steps[at];
    if (step.kind != FloatStep::Kind::kSum || seen.counts[step.tally].runs == 0) continue;
    const measure::Sightings::Counts& counts = seen.counts[step.tally];
    const double mean = static_cast<double>(counts.bits_lost) / static_cast<double>(counts.runs);
    if (mean < kLeastMeanLoss || is_in_routine(kernel, at)) continue;
    const auto place = place_of(kernel, at);
    if (results::Cancellation& line = worst[place]; mean > line.mean_bits_lost)
      line = {place.first.file, place.first.line, at, mean, counts.most_bits_lost, step.from.fraction_bits + 1U};
  }
  std::vector<results::Cancellation> lines;
  lines.reserve(worst.size());
  for (const auto& [place, line] : worst) lines.push_back(line);
  std::ranges::stable_sort(lines, std::greater{}, &results::Cancellation::mean_bits_lost);
  lines.resize(std::min(lines.size(), kMostCancellations));
  return lines;
}

results::Birth birth_of(const FloatKernel& kernel, std::uint32_t tally, const measure::Sightings::Births& births) {
  constexpr const char* kFunctions[] = {"conversion",  "minimum or maximum",
                                        "reciprocal",  "reciprocal square root",
                                        "square root", "exp2",
                                        "log2",        "sine",
                                        "cosine",      "tanh",
                                        "division"};
  const std::uint32_t instruction = kernel.plan.tallied[tally];
  const SourceLine where = kernel.listing->line_of(instruction);
  results::Birth birth{.file = where.file,
                       .line = where.line,
                       .instruction = instruction,
                       .operands = births.operands,
                       .result = births.result,
                       .runs = births.runs};
  const FloatStep& step = kernel.plan.steps[instruction];
  const auto idiom = std::ranges::find(kernel.plan.idioms, tally, &measure::IdiomCheck::tally);
  const bool is_idiom = idiom != kernel.plan.idioms.end();
  birth.precision = measure::precision_name(is_idiom ? idiom->format : step.from);
  if (is_idiom || step.kind == FloatStep::Kind::kFunction) {
    birth.operation = kFunctions[static_cast<int>(is_idiom ? idiom->function : step.function)];
    return birth;
  }
  const measure::Sum sum = *measure::sum_of(kernel.study.flow.instruction(instruction));
  birth.operation = sum.is_fused() ? "multiply-add" : sum.b != nullptr ? "multiplication" : "addition";
  if (!sum.is_fused()) birth.operands.erase(birth.operands.begin() + (sum.b != nullptr ? 2 : 1));
  return birth;
}

}  // namespace

results::Numerics summarise(const FloatKernel& kernel, const measure::Sightings& seen) {
  results::Numerics numerics{.origins_settled = kernel.unfused_build != nullptr,
                             .fusions = fusions_of(kernel, seen),
                             .cancellations = cancellations_of(kernel, seen)};
  for (const auto& [key, births] : seen.births) numerics.births.push_back(birth_of(kernel, key.first, births));
  std::ranges::stable_sort(numerics.births, {}, &results::Birth::instruction);
  return numerics;
}

}  // namespace lanewise::session
