#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "session/analyze/launch_plan.hpp"
#include "session/device.hpp"

namespace lanewise::session {

// A device of its own with a plan's buffers on it, filled and ready. The same plan gives the same bytes every time.
class StagedLaunch {
 public:
  struct Buffer {
    const Parameter* parameter;
    std::span<std::byte> bytes;  // as far as the kernel is expected to reach
  };

  // `sampled` says that only a sample of the blocks will run. `subject` must outlive this.
  StagedLaunch(const Subject& subject, const LaunchPlan& plan, const Options& options, bool sampled);
  ~StagedLaunch();

  LaunchOutcome run() { return device.launch(module_, *subject_.kernel, request); }

  Device device;
  LaunchRequest request;  // add observers here
  std::vector<Buffer> buffers;

 private:
  std::byte* allocate(const Parameter& parameter, std::uint64_t bytes);
  std::span<std::byte> stage_file(const Argument& argument);
  std::span<std::byte> stage_made_up(const Argument& argument, std::uint64_t indices);

  const Subject& subject_;
  LinkedModule& module_;
  std::vector<std::byte> parameters_;
  std::vector<std::span<std::byte>> low_mappings_;
};

}  // namespace lanewise::session
