#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/observer.hpp"
#include "measure/execution.hpp"
#include "measure/timing/what_if.hpp"
#include "results/launch.hpp"

namespace lanewise::session {

struct Options;

// What a device's measurements keep from launch to launch: what is known of each kernel, and what the caches hold.
class MeasurementHistory {
 public:
  MeasurementHistory();
  ~MeasurementHistory();

  // Call when a module is unloaded, as kernels are known by the address of their code.
  void forget_kernels();

 private:
  friend class Measurement;
  struct State;
  std::unique_ptr<State> state_;
};

// Watches one launch, and turns what it saw into the launch's report. Its arguments must outlive it.
class Measurement {
 public:
  Measurement(const measure::LaunchFacts& launch, const Options& options, MeasurementHistory& history);
  ~Measurement();

  std::vector<exec::Observer*> observers();
  results::Launch finish(const measure::Execution& execution);
  // After finish.
  double nanoseconds_if(const measure::Execution& execution, const measure::WhatIf& change);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The report of a launch that the GPU would not start. `reason` and `fix` are whole sentences. `code` may be null.
results::Launch refused_launch(const load::Kernel& kernel, const sass::Code* code, Dim3 grid, Dim3 block,
                               std::string reason, std::string fix);

}  // namespace lanewise::session
