#include "session/measurement.hpp"

#include <algorithm>
#include <map>

#include "findings/findings.hpp"
#include "isa/sass/idioms.hpp"
#include "measure/metrics.hpp"
#include "measure/timing/model.hpp"
#include "results/make_listing.hpp"
#include "results/ranking.hpp"
#include "session/breakdown.hpp"
#include "session/device.hpp"

namespace lanewise::session {
namespace {

// What holds for every launch of a kernel.
struct KernelRecord {
  explicit KernelRecord(const measure::LaunchFacts& launch)
      : listing(results::make_listing(launch.kernel.name, launch.code)),
        work(work_of(launch.code)),
        steps(measure::steps_of(launch.code, launch.gpu)),
        dataflow(launch.code),
        idioms(sass::find_idioms(launch.code, dataflow)) {}

  results::Shared<results::Listing> listing;
  std::vector<InstructionWork> work;
  std::vector<measure::Step> steps;
  sass::Dataflow dataflow;
  std::vector<sass::Idiom> idioms;
  std::optional<results::Launch> last_clean_launch;
};

results::Resources resources_of(const measure::LaunchFacts& launch) {
  constexpr const char* kLimiters[] = {"warps", "blocks", "registers", "shared memory", "barriers"};
  const gpu::Occupancy& occupancy = launch.occupancy;
  const double wave = static_cast<double>(occupancy.blocks_per_sm) * launch.gpu.sm_count;
  return {.registers = launch.kernel.registers,
          .static_shared_bytes = launch.kernel.static_shared_bytes,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
          .stack_bytes = launch.kernel.stack_bytes,
          .blocks_per_sm = occupancy.blocks_per_sm,
          .occupancy_percent = occupancy.percent,
          .limiter = kLimiters[static_cast<std::size_t>(occupancy.limiter)],
          .waves = wave == 0 ? 0 : launch.grid.volume() / wave};
}

bool ran_to_its_end(const measure::Execution& execution) {
  return std::ranges::all_of(execution.faults,
                             [](const exec::Fault& fault) { return fault.kind == exec::FaultKind::kOutOfBounds; });
}

// Then it has the same findings, and the time model need not run again for their gains.
bool repeats(const results::Launch& earlier, const results::Launch& launch,
             const std::vector<results::Figures>& instructions) {
  return earlier.grid == launch.grid && earlier.block == launch.block &&
         earlier.resources.fields() == launch.resources.fields() &&
         earlier.metrics.entries() == launch.metrics.entries() && earlier.breakdown->instructions == instructions;
}

}  // namespace

struct MeasurementHistory::State {
  std::map<const sass::Code*, KernelRecord> kernels;
  measure::KeptCaches caches;
};

MeasurementHistory::MeasurementHistory() : state_(std::make_unique<State>()) {}
MeasurementHistory::~MeasurementHistory() = default;
void MeasurementHistory::forget_kernels() { state_->kernels.clear(); }

struct Measurement::State {
  State(const measure::LaunchFacts& facts, KernelRecord& record, measure::KeptCaches* caches)
      : launch(facts), kernel(record), time_model(facts, record.steps, caches), sampler(facts) {}

  const measure::LaunchFacts& launch;
  KernelRecord& kernel;
  measure::TimeModel time_model;
  measure::AccessSampler sampler;
  std::optional<measure::RaceChecker> race_checker;
  std::vector<std::string> notes;
  bool watched = false;
};

Measurement::Measurement(const measure::LaunchFacts& launch, const Options& options, MeasurementHistory& history)
    : state_(std::make_unique<State>(launch, history.state_->kernels.try_emplace(&launch.code, launch).first->second,
                                     options.keep_caches ? &history.state_->caches : nullptr)) {
  if (!options.check_races) return;
  if (measure::RaceChecker::can_check(launch.code))
    state_->race_checker.emplace(launch.code, launch.block);
  else
    state_->notes.emplace_back(
        "Races were not checked: the kernel synchronises with cluster barriers or with mbarriers of before Hopper.");
}

Measurement::~Measurement() = default;

std::vector<exec::Observer*> Measurement::observers() {
  state_->watched = true;
  std::vector<exec::Observer*> all{&state_->time_model, &state_->sampler};
  if (state_->race_checker) all.push_back(&*state_->race_checker);
  return all;
}

results::Launch Measurement::finish(const measure::Execution& execution) {
  const measure::LaunchFacts& facts = state_->launch;
  KernelRecord& kernel = state_->kernel;
  results::Launch launch{.kernel = facts.kernel.name, .grid = facts.grid, .block = facts.block};
  if (facts.cluster.volume() > 1) launch.cluster = facts.cluster;
  if (!facts.sampled_blocks.empty()) launch.sampled_blocks = facts.sampled_blocks.size();
  launch.resources = resources_of(facts);
  launch.listing = kernel.listing;
  launch.notes = std::move(state_->notes);
  for (const measure::Metric& metric : counted_metrics(facts, execution)) launch.metrics.set(metric.name, metric.value);

  measure::Prediction prediction;
  if (!state_->watched) {
    launch.notes.emplace_back("The launch is reported only for its errors, and has no predicted time.");
  } else if (ran_to_its_end(execution)) {
    prediction = state_->time_model.predict(execution);
    for (const measure::PredictedMetric& metric : prediction.metrics) launch.metrics.set(metric.name, metric.value);
    launch.timing = std::move(prediction.timing);
  } else {
    launch.notes.emplace_back("An error ended the launch: its counts stop there, and it has no predicted time.");
  }

  std::vector<results::Figures> figures = figures_by_instruction(kernel.work, execution, prediction.instruction_stalls);
  for (const results::Figures& own : figures) launch.totals += own;
  launch.intensity = intensity_of(launch.totals);

  const measure::Races no_races;
  const measure::Races& races = state_->race_checker ? state_->race_checker->races() : no_races;
  const bool clean = execution.faults.empty() && races.empty();
  if (clean && kernel.last_clean_launch && repeats(*kernel.last_clean_launch, launch, figures))
    return *kernel.last_clean_launch;

  const measure::AccessSamples& samples = state_->sampler.samples();
  launch.breakdown = std::make_shared<const results::Breakdown>(
      breakdown_of(std::move(figures), *kernel.listing, prediction.instruction_stalls, samples));
  const findings::Stopwatch stopwatch{launch.nanoseconds(),
                                      [&](const measure::WhatIf& change) { return nanoseconds_if(execution, change); }};
  launch.findings =
      findings::find_all({facts, execution, *kernel.listing, kernel.dataflow, kernel.idioms, samples, races},
                         launch.timing ? std::optional(stopwatch) : std::nullopt);
  launch.suppressed = take_suppressed(launch.findings, *kernel.listing);
  if (clean) kernel.last_clean_launch = launch;
  return launch;
}

double Measurement::nanoseconds_if(const measure::Execution& execution, const measure::WhatIf& change) {
  return state_->time_model.nanoseconds_if(execution, change);
}

results::Launch refused_launch(const load::Kernel& kernel, const sass::Code* code, Dim3 grid, Dim3 block,
                               std::string reason, std::string fix) {
  results::Launch launch{.kernel = kernel.name, .grid = grid, .block = block, .refused = true};
  launch.resources = {.registers = kernel.registers, .static_shared_bytes = kernel.static_shared_bytes};
  SourceLine where;
  if (code) {
    launch.listing = results::make_listing(kernel.name, *code);
    where = launch.listing->line_of(0);
  }
  launch.findings.push_back(
      {"invalid-launch", results::Severity::kError, where.file, where.line, {}, std::move(reason), std::move(fix)});
  if (code) launch.suppressed = take_suppressed(launch.findings, *launch.listing);
  return launch;
}

}  // namespace lanewise::session
