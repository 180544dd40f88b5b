#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "exec/executor.hpp"
#include "findings/fma_contraction.hpp"
#include "measure/numerics/shadow.hpp"
#include "measure/timing/what_if.hpp"
#include "results/launch.hpp"
#include "session/numerics/float_kernel.hpp"

namespace lanewise::session {

// Runs one launch as built and in higher precision, then again with multiply-adds unfused: all of them, and then
// each suspect line's alone. Memory ends as the code as built leaves it. The arguments must outlive it.
class LaunchStudy {
 public:
  LaunchStudy(const FloatKernel& kernel, const exec::Launch& launch, std::span<const std::byte> parameters,
              exec::Executor& executor);

  exec::Result run();
  void add_to(results::Launch& report, const std::function<double(const measure::WhatIf&)>& nanoseconds_if);

 private:
  struct Rerun {
    std::vector<measure::Differences> differences;
    bool prints_otherwise = false;
    double branch_share = 0;
  };
  struct Suspect {
    findings::Contraction line;
    std::string what_matters;
  };

  exec::Result run_with(exec::Launch launch, exec::Observer& observer);
  std::uint64_t choose_stride();
  bool may_differ(const results::Fusion& fusion) const;
  void note_sampling(results::Launch& report);
  Rerun rerun(std::span<const std::uint32_t> unfused);
  findings::Contraction contraction_of(const results::Fusion& fusion) const;
  findings::Consequences consequences_of(const results::Fusion& fusion, const Rerun& seen) const;
  std::vector<Suspect> convict(const results::Numerics& numerics, const Rerun& all_unfused,
                               std::vector<std::string>& notes);
  std::string name_of(const exec::Allocation& allocation) const;

  const FloatKernel& kernel_;
  const exec::Launch& launch_;
  std::span<const std::byte> parameters_;
  std::optional<exec::Executor> one_thread_;
  exec::Executor& executor_;
  measure::WrittenMemory memory_;
  measure::Shadow shadow_;
  std::vector<exec::InstructionCounts> counts_;
  std::string printed_;
  bool can_rerun_ = false;
};

}  // namespace lanewise::session
