#include "session/numerics/launch_study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/wording.hpp"
#include "exec/float/environment.hpp"
#include "exec/float/unfuse.hpp"
#include "measure/numerics/float_code.hpp"
#include "results/ranking.hpp"
#include "session/numerics/summary.hpp"

namespace lanewise::session {
namespace {

constexpr std::size_t kMostLinesTried = 24, kFewTerms = 8, kFewRuns = 16;
// Higher precision costs some ten times a plain run, so of a launch with more warp instructions it follows a part.
constexpr std::uint64_t kInstructionsFollowed = 1'000'000, kWidestStride = 15;

std::uint64_t instructions_in(const std::vector<exec::InstructionCounts>& counts) {
  std::uint64_t total = 0;
  for (const exec::InstructionCounts& own : counts) total += own.executed;
  return total;
}

}  // namespace

LaunchStudy::LaunchStudy(const FloatKernel& kernel, const exec::Launch& launch, std::span<const std::byte> parameters,
                         exec::Executor& executor)
    : kernel_(kernel),
      launch_(launch),
      parameters_(parameters),
      // Runs can be compared only if their blocks meet in the same order.
      executor_(kernel.depends_on_order ? one_thread_.emplace(1) : executor),
      memory_(launch.memory),
      shadow_(kernel.plan, memory_, launch.block.volume()) {}

exec::Result LaunchStudy::run_with(exec::Launch launch, exec::Observer& observer) {
  memory_.undo();
  const std::array observers{&observer};
  launch.observers = observers;
  return executor_.run(launch);
}

// The first block, run alone, tells the size of the launch. An odd stride does not keep to one column of a grid.
std::uint64_t LaunchStudy::choose_stride() {
  const bool blocks_stand_alone = !kernel_.depends_on_order && kernel_.irreversible_step.empty() &&
                                  launch_.cluster.volume() == 1 && launch_.chosen_clusters.empty();
  if (!blocks_stand_alone || launch_.grid.volume() < kWidestStride ||
      std::ranges::any_of(kernel_.plan.steps, &measure::FloatStep::adds_singles))
    return 1;
  constexpr std::array<std::uint64_t, 1> kFirst{0}, kWeight{1};
  exec::Launch first_block = launch_;
  first_block.chosen_clusters = kFirst;
  first_block.weights = kWeight;
  const std::uint64_t instructions = instructions_in(run_with(first_block, memory_).counts) * launch_.grid.volume();
  memory_.undo();
  return std::min(instructions / kInstructionsFollowed | 1, kWidestStride);
}

exec::Result LaunchStudy::run() {
  shadow_.stride = choose_stride();
  std::vector<exec::Observer*> observers(launch_.observers.begin(), launch_.observers.end());
  observers.push_back(&shadow_);
  exec::Launch watched = launch_;
  watched.observers = observers;
  exec::Result result = executor_.run(watched);
  counts_ = result.counts;
  printed_ = result.output + result.errors;
  can_rerun_ = kernel_.irreversible_step.empty() && std::ranges::all_of(result.faults, [](const exec::Fault& fault) {
                 return fault.kind == exec::FaultKind::kOutOfBounds;
               });
  return result;
}

LaunchStudy::Rerun LaunchStudy::rerun(std::span<const std::uint32_t> unfused) {
  // Unfused, a loop that iterates until it converges may never end.
  exec::Launch again = launch_;
  again.instruction_limit = std::min(launch_.instruction_limit, 4 * instructions_in(counts_) + (1 << 20));
  const exec::Unfusing unfusing(kernel_.program, unfused);
  const exec::Result result = run_with(again, memory_);
  Rerun seen{measure::compare_outputs(kernel_.plan, memory_), result.output + result.errors != printed_};
  for (std::size_t at = 0; at < counts_.size(); ++at) {
    if (kernel_.plan.steps[at].is_quiet || !kernel_.study.flow.instruction(at).guard || counts_[at].active_lanes == 0)
      continue;
    const double change =
        static_cast<double>(counts_[at].enabled_lanes) - static_cast<double>(result.counts[at].enabled_lanes);
    // A guard that few threads reach says little of the launch as a whole.
    const std::uint64_t runs = std::max(counts_[at].active_lanes, counts_[0].active_lanes);
    seen.branch_share = std::max(seen.branch_share, std::abs(change) / static_cast<double>(runs));
  }
  return seen;
}

bool LaunchStudy::may_differ(const results::Fusion& fusion) const {
  return fusion.differing != 0 || (shadow_.stride != 1 && fusion.origin == results::Origin::kCompiler);
}

// A NaN that was born in a block that was not followed is worth a run in which all are.
void LaunchStudy::note_sampling(results::Launch& report) {
  results::Numerics& numerics = *report.numerics;
  numerics.followed_blocks = (launch_.grid.volume() + shadow_.stride - 1) / shadow_.stride;
  report.notes.push_back(
      fmt::format("One block in {} ran in higher precision, and gave the errors, cancellations, births and counts of "
                  "runs. All blocks ran unfused.",
                  shadow_.stride));
  if (!numerics.births.empty() ||
      std::ranges::count(numerics.outputs, 0U, &results::OutputBuffer::not_finite) == std::ssize(numerics.outputs))
    return;
  measure::Shadow all_blocks(kernel_.plan, memory_, launch_.block.volume());
  run_with(launch_, all_blocks);
  numerics.births = summarise(kernel_, all_blocks.sightings()).births;
}

findings::Contraction LaunchStudy::contraction_of(const results::Fusion& fusion) const {
  findings::Contraction line{fusion, kernel_.plan.steps[fusion.instructions.front()].from, 0, true,
                             findings::is_large_share(fusion.over_2_ulps, fusion.runs)};
  for (const std::uint32_t instruction : fusion.instructions) {
    const measure::FloatStep& step = kernel_.plan.steps[instruction];
    line.runs += counts_[instruction].enabled_lanes;
    if (!step.is_watched) continue;
    const measure::Sightings::Counts& counts = shadow_.sightings().counts[step.tally];
    line.accumulates &= step.accumulates;
    // The line's last multiply-add may cancel in run after run, as in a determinant. What an earlier one loses, as in
    // a polynomial, is mostly absorbed by the next; and in a few runs of a long sum, any may cancel by chance.
    const bool is_last = std::ranges::none_of(kernel_.study.flow.outputs(instruction), [&](const auto& reader) {
      return !reader.kept && std::ranges::count(fusion.instructions, reader.instruction) != 0;
    });
    if (is_last && (!step.accumulates || (fusion.instructions.size() <= kFewTerms && counts.runs >= kFewRuns)))
      line.cancels |= findings::is_large_share(counts.far, counts.runs);
  }
  return line;
}

findings::Consequences LaunchStudy::consequences_of(const results::Fusion& fusion, const Rerun& seen) const {
  std::set<std::pair<std::uint32_t, sass::RegisterId>> nearby;
  for (const std::uint32_t instruction : fusion.instructions)
    if (!kernel_.plan.steps[instruction].accumulates)
      for (const sass::Dataflow::Link& store : measure::nearby_stores(kernel_.study.flow, instruction))
        nearby.emplace(store.instruction, store.id);
  findings::Consequences consequences{.prints_otherwise = seen.prints_otherwise, .branch_share = seen.branch_share};
  for (std::size_t id = 0; id < seen.differences.size(); ++id) {
    const measure::StoredWord& word = kernel_.plan.stored_words[id];
    consequences.all += seen.differences[id];
    if (id != 0 && nearby.contains({word.instruction, word.id})) consequences.nearby += seen.differences[id];
  }
  return consequences;
}

std::vector<LaunchStudy::Suspect> LaunchStudy::convict(const results::Numerics& numerics, const Rerun& all_unfused,
                                                       std::vector<std::string>& notes) {
  std::vector<const results::Fusion*> lines;
  for (const results::Fusion& fusion : numerics.fusions)
    if (may_differ(fusion)) lines.push_back(&fusion);
  const bool is_only_line = lines.size() == 1;
  std::erase_if(lines, [&](const results::Fusion* line) {
    return !findings::what_matters(contraction_of(*line), consequences_of(*line, all_unfused));
  });
  std::ranges::stable_sort(lines, std::greater{}, [](const results::Fusion* line) {
    return static_cast<double>(line->over_2_ulps) / static_cast<double>(line->runs + 1);
  });
  if (lines.size() > kMostLinesTried) {
    notes.push_back(fmt::format("Of {} where fusing might matter, the {} that cancel most were each run unfused.",
                                counted(lines.size(), "place"), kMostLinesTried));
    lines.resize(kMostLinesTried);
  }

  std::vector<Suspect> guilty;
  for (const results::Fusion* fusion : lines) {
    const findings::Contraction line = contraction_of(*fusion);
    // A small change that a later line's cancellation magnifies is that line's flaw.
    const bool is_magnified = !line.cancels && std::ranges::any_of(guilty, [&](const Suspect& later) {
      return later.line.cancels &&
             measure::feeds(kernel_.study.flow, fusion->instructions.front(), later.line.fusion.instructions.front());
    });
    if (is_magnified) continue;
    if (auto what = findings::what_matters(
            line, consequences_of(*fusion, is_only_line ? all_unfused : rerun(fusion->instructions))))
      guilty.push_back({line, std::move(*what)});
  }
  return guilty;
}

std::string LaunchStudy::name_of(const exec::Allocation& allocation) const {
  std::vector<std::string> names;
  for (const Parameter& parameter : kernel_.deep.parameters) {
    std::uint64_t address = 0;
    if (!parameter.is_pointer || parameter.offset + parameter.bytes > parameters_.size()) continue;
    std::memcpy(&address, &parameters_[parameter.offset], std::min<std::size_t>(parameter.bytes, sizeof address));
    if (address - allocation.address < allocation.bytes) names.push_back(parameter.name);
  }
  if (!names.empty()) return joined(names, ", ");
  return allocation.kind == exec::MemoryKind::kModule ? "__device__ variables"
                                                      : fmt::format("a buffer of {}", bytes_text(allocation.bytes));
}

void LaunchStudy::add_to(results::Launch& report, const std::function<double(const measure::WhatIf&)>& nanoseconds_if) {
  const exec::DefaultFloatModes modes;
  // Findings about speed are for `profile` to give.
  std::erase_if(report.findings,
                [](const results::Finding& finding) { return finding.severity != results::Severity::kError; });
  results::Numerics& numerics = report.numerics.emplace(summarise(kernel_, shadow_.sightings()));
  std::vector<std::uint32_t> contracted;
  for (const results::Fusion& fusion : numerics.fusions)
    if (may_differ(fusion)) contracted.insert(contracted.end(), fusion.instructions.begin(), fusion.instructions.end());
  if (kernel_.plan.uses_tensor_cores)
    report.notes.emplace_back(
        "Sums in the tensor cores are not run in higher precision, so no errors in ulps are given.");
  if (!contracted.empty() && !can_rerun_)
    return void(report.notes.push_back(
        fmt::format("The launch was not run unfused, since it {}.",
                    kernel_.irreversible_step.empty() ? "ended in an error" : kernel_.irreversible_step)));

  memory_.keep_as_built();
  const Rerun all_unfused = contracted.empty() ? Rerun{} : rerun(contracted);
  numerics.outputs = measure::describe_outputs(kernel_.plan, memory_,
                                               [&](const exec::Allocation& allocation) { return name_of(allocation); });
  const std::vector<Suspect> guilty = convict(numerics, all_unfused, report.notes);
  if (shadow_.stride != 1) note_sampling(report);
  memory_.restore_as_built();

  std::vector<results::Finding> found;
  for (const auto& [line, what] : guilty) {
    const auto cost = [&, &instructions = line.fusion.instructions](int more_instructions) -> std::optional<double> {
      if (!report.timing) return std::nullopt;
      measure::WhatIf change;
      while (more_instructions-- > 0)
        change.repeated.insert(change.repeated.end(), instructions.begin(), instructions.end());
      return nanoseconds_if(change) / report.nanoseconds();
    };
    found.push_back(findings::fma_contraction(
        line, what, {cost(1), line.fusion.rounded_product.empty() ? std::nullopt : cost(2)}, numerics.origins_settled));
  }
  for (results::Finding& waived : results::take_suppressed(found, *kernel_.listing))
    report.suppressed.push_back(std::move(waived));
  report.findings.insert(report.findings.end(), found.begin(), found.end());
  results::rank(report.findings);
}

}  // namespace lanewise::session
