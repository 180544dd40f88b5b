#pragma once

#include <optional>
#include <string>

#include "gpu/occupancy.hpp"
#include "session/device.hpp"

namespace lanewise::session {

struct LaunchRefusal {
  LaunchStatus status;
  std::string reason, fix;
};

gpu::BlockNeeds block_needs(const load::Kernel& kernel, const LaunchRequest& request);

// The cluster that a launch uses: the request's, or else the kernel's own.
Dim3 cluster_of(const load::Kernel& kernel, const LaunchRequest& request);

// Why the GPU would not start this launch, if it would not.
std::optional<LaunchRefusal> check_launch(const gpu::Gpu& gpu, const load::Kernel& kernel,
                                          const LaunchRequest& request);

}  // namespace lanewise::session
