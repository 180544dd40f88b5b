#pragma once

#include <memory>

#include "exec/observer.hpp"
#include "measure/caches/l2_traffic.hpp"
#include "measure/execution.hpp"
#include "measure/timing/prediction.hpp"
#include "measure/timing/step.hpp"
#include "measure/timing/what_if.hpp"

namespace lanewise::measure {

// Watches a launch and predicts its time. Its arguments must outlive it.
class TimeModel final : public exec::Observer {
 public:
  // `steps` are steps_of() the launch's code. Caches start flushed where `kept` is null.
  TimeModel(const LaunchFacts& launch, const std::vector<Step>& steps, KeptCaches* kept = nullptr);
  ~TimeModel() override;

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;

  // Call once, when the launch has run to its end.
  Prediction predict(const Execution& execution);

  // The time that the launch would take with `change`. Call after predict(), which it costs less than.
  double nanoseconds_if(const Execution& execution, const WhatIf& change) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lanewise::measure
