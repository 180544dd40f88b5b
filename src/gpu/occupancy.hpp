#pragma once

#include <cstdint>

#include "gpu/gpu.hpp"

namespace lanewise::gpu {

struct BlockNeeds {
  std::uint32_t threads = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t shared_bytes = 0;  // static and dynamic, without the part that the driver reserves
  std::uint32_t barriers = 0;
  int preferred_carveout = -1;  // percent, or -1 for the driver's choice
};

enum class Limiter { kWarps, kBlocks, kRegisters, kSharedMemory, kBarriers };

struct Occupancy {
  std::uint32_t blocks_per_sm = 0;  // 0 where the block does not fit
  std::uint32_t warps_per_sm = 0;
  double percent = 0;  // sm__maximum_warps_per_active_cycle_pct
  Limiter limiter = Limiter::kWarps;
  std::uint32_t shared_carveout_bytes = 0;  // what shared memory takes from L1
};

Occupancy occupancy(const Gpu& gpu, const BlockNeeds& block);

// The largest block that the register file allows.
std::uint32_t max_threads_per_block(const Gpu& gpu, std::uint32_t registers_per_thread);

}  // namespace lanewise::gpu
