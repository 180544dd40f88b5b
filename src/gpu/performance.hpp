#pragma once

#include <array>

#include "gpu/operation.hpp"

namespace lanewise::gpu {

class Sheet;

// How quick an NVIDIA card is. Times are in cycles of the SM's clock. docs/gpus.md defines each value.
struct Performance {
  struct Cost {
    double throughput = 0;  // results a cycle on one SM; 0 where the card has no unit for it
    double latency = 0;
  };
  std::array<Cost, kOperations.size()> operations;

  struct {
    double l1_bytes, shared_latency, l1_latency, texture_latency, texture_cycles, constant_latency,
        constant_miss_latency, address_unit_cycles, address_replay_latency, memory_interval, special_issue_cycles,
        fp64_issue_cycles, wide_multiply_issue_cycles, load_issue_cycles, wide_load_issue_cycles, barrier_latency,
        taken_branch_latency, branch_cycles, indirect_jump_latency, indirect_jump_cycles, fence_latency,
        instruction_cache_bytes, fetch_cycles, cold_fetch_cycles, mma_sync_multiply_adds, wgmma_latency,
        tensor_clock_share;
  } sm{};
  struct {
    double partitions, merging_groups, latency, far_latency, sm_requests, sm_read_sectors, sm_write_packets, requests,
        read_sectors, write_packets, partial_write_packets, local_write_packets, atomic_sectors,
        fetching_atomic_sectors, hot_slice_cycles, hot_float_cycles, dirty_share, partly_written_share;
  } l2{};
  struct {
    double fetch_bytes, latency, refresh_share, refresh_latency, first_access_latency, read_efficiency, copy_efficiency,
        sparse_efficiency, random_efficiency, queue_latency, mixed_queue_latency;
  } dram{};
  struct {
    double nanoseconds, profiler_nanoseconds, block_cycles, warp_cycles, block_latency;
  } launch{};

  double launch_nanoseconds() const { return launch.nanoseconds + launch.profiler_nanoseconds; }
  const Cost& of(Operation operation) const { return operations[static_cast<std::size_t>(operation)]; }
};

Performance read_performance(const Sheet& sheet);

}  // namespace lanewise::gpu
