#include "gpu/performance.hpp"

#include <string>

#include "gpu/sheet.hpp"

namespace lanewise::gpu {

Performance read_performance(const Sheet& sheet) {
  Performance performance;
  for (std::size_t index = 0; index < kOperations.size(); ++index) {
    const std::string key(kOperations[index].key);
    Performance::Cost& cost = performance.operations[index];
    const bool required = kOperations[index].key == "fp32_fma";
    if (required || sheet.has("throughput." + key)) cost.throughput = sheet.number("throughput." + key, required, 1e6);
    if (sheet.has("latency." + key)) cost.latency = sheet.number("latency." + key, 1, 1e4);
  }
#define READ(key, least, most) performance.key = sheet.number(#key, least, most)
  READ(sm.l1_bytes, 0, 4194304);
  READ(sm.shared_latency, 1, 10000);
  READ(sm.l1_latency, 1, 10000);
  READ(sm.texture_latency, 1, 10000);
  READ(sm.texture_cycles, 0, 1000);
  READ(sm.constant_latency, 1, 10000);
  READ(sm.constant_miss_latency, 1, 10000);
  READ(sm.address_unit_cycles, 0, 1000);
  READ(sm.address_replay_latency, 0, 1000);
  READ(sm.special_issue_cycles, 0.5, 100);
  READ(sm.fp64_issue_cycles, 0.5, 100);
  READ(sm.wide_multiply_issue_cycles, 0.5, 100);
  READ(sm.load_issue_cycles, 0.5, 100);
  READ(sm.wide_load_issue_cycles, 0.5, 100);
  READ(sm.memory_interval, 0, 1000);
  READ(sm.barrier_latency, 0, 10000);
  READ(sm.taken_branch_latency, 0, 1000);
  READ(sm.branch_cycles, 0, 1000);
  READ(sm.indirect_jump_latency, 0, 10000);
  READ(sm.indirect_jump_cycles, 0, 1000);
  READ(sm.fence_latency, 0, 100000);
  READ(sm.instruction_cache_bytes, 128, 16777216);
  READ(sm.fetch_cycles, 0, 1000);
  READ(sm.cold_fetch_cycles, 0, 1000);
  READ(sm.mma_sync_multiply_adds, 0, 1e6);
  READ(sm.wgmma_latency, 0, 10000);
  READ(sm.tensor_clock_share, 0.1, 1);
  READ(l2.partitions, 1, 2);
  READ(l2.merging_groups, 0, 256);
  READ(l2.latency, 1, 100000);
  READ(l2.far_latency, 0, 100000);
  READ(l2.sm_requests, 0.01, 100);
  READ(l2.sm_read_sectors, 0.01, 100);
  READ(l2.sm_write_packets, 0.01, 100);
  READ(l2.requests, 0.01, 10000);
  READ(l2.read_sectors, 0.01, 10000);
  READ(l2.write_packets, 0.01, 10000);
  READ(l2.partial_write_packets, 0.01, 10000);
  READ(l2.local_write_packets, 0.01, 10000);
  READ(l2.atomic_sectors, 0.01, 10000);
  READ(l2.fetching_atomic_sectors, 0.01, 10000);
  READ(l2.hot_slice_cycles, 0.01, 10000);
  READ(l2.hot_float_cycles, 0.01, 10000);
  READ(l2.dirty_share, 0, 1);
  READ(l2.partly_written_share, 0, 1);
  READ(dram.fetch_bytes, 32, 128);
  READ(dram.latency, 1, 100000);
  READ(dram.refresh_share, 0, 1);
  READ(dram.refresh_latency, 0, 100000);
  READ(dram.first_access_latency, 0, 100000);
  READ(dram.read_efficiency, 0.01, 1);
  READ(dram.copy_efficiency, 0.01, 1);
  READ(dram.sparse_efficiency, 0.01, 1);
  READ(dram.random_efficiency, 0.01, 1);
  READ(dram.queue_latency, 1, 10000);
  READ(dram.mixed_queue_latency, 1, 10000);
  READ(launch.nanoseconds, 0, 1e6);
  READ(launch.profiler_nanoseconds, 0, 1e6);
  READ(launch.block_cycles, 0, 10000);
  READ(launch.warp_cycles, 0, 1000);
  READ(launch.block_latency, 0, 100000);
#undef READ
  return performance;
}

}  // namespace lanewise::gpu
