// What it costs to start kernels and blocks.
#pragma once

#include "bench.cuh"

__global__ void nothing() {}

inline void measure_launches() {
  constexpr int kLaunches = 100, kBlocksPerSm = 1000;
  const auto queued = [](int launches) {
    return seconds_of([&] {
      for (int launch = 0; launch < launches; ++launch) nothing<<<1, 32>>>();
    });
  };
  report("launch.nanoseconds", 1e9 * (queued(kLaunches + 1) - queued(1)) / kLaunches);

  const auto cycles_per_block = [](int blocks, int shared_bytes) {
    const auto seconds = [&](int count) { return seconds_of([&] { nothing<<<count, 32, shared_bytes>>>(); }); };
    return (seconds(2 * blocks) - seconds(blocks)) * clock_hz() / blocks;
  };
  report("launch.block_cycles", cycles_per_block(sm_count() * kBlocksPerSm, 0));

  // With all of an SM's shared memory, each block waits for the last to leave.
  const int all_shared = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  check(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared));
  report("launch.block_latency", sm_count() * cycles_per_block(sm_count() * kBlocksPerSm, all_shared));
}
