#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "results/launch.hpp"
#include "session/analyze/staged_launch.hpp"

namespace lanewise::session {

// Looks for values of a lone kernel's guessed floating-point inputs that make a multiply-add cancel. It runs the
// kernel to see how each input moves the sum, and solves for one of them.
class InputSearch {
 public:
  // The arguments must outlive it.
  InputSearch(const DeepStudy& deep, const LaunchPlan& plan, StagedLaunch& staged);

  // Runs the launch as it stands, measured, and then undoes its writes.
  LaunchOutcome run() { return run_and_undo(nullptr); }
  // On success the inputs stay as found, and those that bear on the instruction are returned.
  std::optional<std::vector<results::FoundInput>> make_cancel(std::uint32_t instruction);

 private:
  struct Input {
    const Parameter* parameter;
    std::byte* place;
    std::optional<std::int64_t> element;

    double value() const;
    void set(double value) const;
  };
  struct Trial {
    double sum = 0, fused = 0, unfused = 0;
    std::vector<std::uint64_t> loaded;  // addresses, by the thread that ran the instruction first
  };

  double next_value();
  LaunchOutcome run_and_undo(exec::Observer* probe);
  std::optional<Trial> trial(std::uint32_t instruction);
  std::vector<Input> inputs_of(const Trial& trial) const;
  bool solve(std::uint32_t instruction, const Input& input, double start_sum);

  const DeepStudy& deep_;
  const LaunchPlan& plan_;
  StagedLaunch& staged_;
  std::vector<std::byte> parameters_;
  std::vector<Input> scalars_;
  std::uint64_t random_state_ = 1;
};

}  // namespace lanewise::session
