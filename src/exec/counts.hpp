#pragma once

#include <array>
#include <cstdint>

#include "exec/observer.hpp"

namespace lanewise::exec {

// What one instruction did in one memory space.
struct Traffic {
  std::uint64_t requests = 0;  // warp-level, with at least one lane taking part
  std::uint64_t lanes = 0;
  std::uint64_t bytes = 0;         // asked for by the lanes
  std::uint64_t transactions = 0;  // sectors in global and local memory, wavefronts in shared memory
  std::uint64_t ideal = 0;         // the fewest transactions that could have served the same requests
  std::uint64_t l1_sectors = 0;    // as L1's tag stage counts them, which differs for atomics and cp.async
  // What ncu adds to `transactions` and `ideal`, for work that is no request of a lane.
  std::int64_t phantom_transactions = 0, phantom_ideal = 0;
  AccessKind kind = AccessKind::kLoad;
};

inline void add(Traffic& total, const Traffic& more, std::uint64_t weight = 1) {
  total.phantom_transactions += static_cast<std::int64_t>(weight) * more.phantom_transactions;
  total.phantom_ideal += static_cast<std::int64_t>(weight) * more.phantom_ideal;
  if (more.requests == 0) return;
  total.kind = more.kind;
  total.requests += weight * more.requests;
  total.lanes += weight * more.lanes;
  total.bytes += weight * more.bytes;
  total.transactions += weight * more.transactions;
  total.ideal += weight * more.ideal;
  total.l1_sectors += weight * more.l1_sectors;
}

// What one instruction did in a launch.
struct InstructionCounts {
  std::uint64_t executed = 0;       // by warps
  std::uint64_t active_lanes = 0;   // summed over those executions
  std::uint64_t enabled_lanes = 0;  // active, and with a true guard
  std::uint64_t enabled_warps = 0;  // executions with at least one enabled lane
  std::uint64_t divergent = 0;      // branches that split the warp
  std::array<Traffic, 3> traffic;   // global, local and shared

  const Traffic& in(Space space) const { return traffic[static_cast<std::size_t>(space)]; }
};

}  // namespace lanewise::exec
