#include "measure/timing/model.hpp"

#include <cmath>
#include <optional>

#include "measure/timing/summary.hpp"

namespace lanewise::measure {

struct TimeModel::State {
  const LaunchFacts& launch;
  const std::vector<Step>& steps;
  Recorder recorder;
  Recording recording;
  Workload work;
  Estimate full;
  std::optional<double> quick_cycles;  // changes are judged against an estimate made with the same effort
};

TimeModel::TimeModel(const LaunchFacts& launch, const std::vector<Step>& steps, KeptCaches* kept)
    : state_(new State{launch, steps, Recorder(launch, kept)}) {}
TimeModel::~TimeModel() = default;

std::unique_ptr<exec::BlockObserver> TimeModel::watch(std::uint64_t block_index) {
  return state_->recorder.watch(block_index);
}

Prediction TimeModel::predict(const Execution& execution) {
  auto& [launch, steps, recorder, recording, work, full, quick_cycles] = *state_;
  recording = recorder.finish();
  work = workload_of(launch, execution, recording.l2, steps);
  full = estimate(launch, execution, recording, work, Effort::kFull);
  return summarise(launch, execution, recording.l2, full);
}

double TimeModel::nanoseconds_if(const Execution& execution, const WhatIf& change) const {
  auto& [launch, steps, recorder, recording, work, full, quick_cycles] = *state_;
  if (!quick_cycles) quick_cycles = estimate(launch, execution, recording, work, Effort::kQuick).cycles;
  Workload changed = work;
  apply(change, launch.gpu, execution, full.sm.memory.l1_miss_shares, changed);
  const double cycles =
      estimate(launch, execution, recording, std::move(changed), Effort::kQuick, change.even_waves).cycles;
  return std::round(
      Estimate{.cycles = full.cycles * cycles / *quick_cycles, .clock_hz = full.clock_hz}.nanoseconds(launch.gpu));
}

}  // namespace lanewise::measure
