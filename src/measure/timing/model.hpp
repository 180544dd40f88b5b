#pragma once

#include <memory>

#include "exec/observer.hpp"
#include "measure/execution.hpp"
#include "measure/timing/prediction.hpp"
#include "measure/timing/what_if.hpp"

namespace lanewise::measure {

// What L2 holds between launches, for --cache-control none. Keep one for each device.
class KeptCaches {
 public:
  KeptCaches();
  ~KeptCaches();

 private:
  friend class TimeModel;
  struct State;
  std::unique_ptr<State> state_;
};

// Watches a launch and predicts its time. `launch` and `kept` must outlive it.
class TimeModel final : public exec::Observer {
 public:
  // Caches start flushed where `kept` is null.
  explicit TimeModel(const LaunchFacts& launch, KeptCaches* kept = nullptr);
  ~TimeModel() override;

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;

  // Call once, when the launch has ended.
  Prediction predict(const Execution& execution);

  // The time that the launch would take with `change`. Call after predict(), which it costs about as much as.
  double nanoseconds_if(const Execution& execution, const WhatIf& change) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lanewise::measure
