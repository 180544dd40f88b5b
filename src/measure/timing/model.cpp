#include "measure/timing/model.hpp"

#include <algorithm>

namespace lanewise::measure {

struct KeptCaches::State {};
KeptCaches::KeptCaches() = default;
KeptCaches::~KeptCaches() = default;

struct TimeModel::State {
  const LaunchFacts& launch;
};

TimeModel::TimeModel(const LaunchFacts& launch, KeptCaches* /*kept*/) : state_(new State{launch}) {}
TimeModel::~TimeModel() = default;

std::unique_ptr<exec::BlockObserver> TimeModel::watch(std::uint64_t /*block_index*/) { return nullptr; }

Prediction TimeModel::predict(const Execution& execution) {
  const double nanoseconds = nanoseconds_if(execution, {});
  return {.timing = {.nanoseconds = nanoseconds,
                     .cycles = nanoseconds * state_->launch.gpu.clock_hz / 1e9,
                     .bottleneck = {.sentence = "Only the bound of instruction issue is modelled."}},
          .instruction_stalls = std::vector<StallCycles>(execution.counts.size()),
          .metrics = {{"gpu__time_duration.sum", nanoseconds}}};
}

double TimeModel::nanoseconds_if(const Execution& execution, const WhatIf& /*change*/) const {
  const gpu::Gpu& gpu = state_->launch.gpu;
  double issued = 0;
  for (const exec::InstructionCounts& counts : execution.counts) issued += static_cast<double>(counts.executed);
  return issued / gpu.sm_count / gpu.limits.schedulers_per_sm / gpu.clock_hz * 1e9;
}

}  // namespace lanewise::measure
