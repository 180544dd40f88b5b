#include "gpu/occupancy.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

namespace lanewise::gpu {
namespace {

int blocks_by_nvidias_calculator(const Gpu& gpu, const BlockNeeds& block) {
  cudaOccDeviceProp device;
  device.computeMajor = gpu.sm_version / 10;
  device.computeMinor = gpu.sm_version % 10;
  device.maxThreadsPerBlock = gpu.limits.threads_per_block;
  device.maxThreadsPerMultiprocessor = gpu.limits.warps_per_sm * 32;
  device.regsPerBlock = gpu.limits.registers_per_block;
  device.regsPerMultiprocessor = gpu.limits.registers_per_sm;
  device.warpSize = 32;
  device.sharedMemPerBlock = gpu.limits.shared_bytes_per_block;
  device.sharedMemPerMultiprocessor = gpu.limits.shared_bytes_per_sm;
  device.numSms = gpu.sm_count;
  device.sharedMemPerBlockOptin = gpu.limits.shared_bytes_per_block_opt_in;
  device.reservedSharedMemPerBlock = gpu.limits.reserved_shared_bytes_per_block;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = block.registers_per_thread;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = gpu.limits.shared_bytes_per_block_opt_in;
  kernel.numBlockBarriers = block.barriers;
  cudaOccDeviceState state;
  state.carveoutConfig = block.preferred_carveout;
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block.threads, block.shared_bytes);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, EqualsNvidiasCalculator) {
  for (const std::string& name : built_in_names()) {
    const Gpu gpu = find(name);
    if (gpu.sm_version < 30) continue;  // unknown to the calculator
    for (const unsigned threads : {1, 32, 33, 96, 160, 256, 384, 672, 1024, 1025})
      for (const unsigned registers : {0, 16, 33, 40, 64, 65, 104, 168, 255})
        for (const unsigned shared : {0, 1, 4096, 12345, 49152, 49153, 100000, 232448, 232449})
          for (const int carveout : {-1, 0, 30}) {
            const BlockNeeds block{threads, registers, shared, registers % 7, gpu.sm_version < 70 ? -1 : carveout};
            ASSERT_EQ(occupancy(gpu, block).blocks_per_sm, blocks_by_nvidias_calculator(gpu, block))
                << name << ": " << threads << " threads, " << registers << " registers, " << shared << " bytes";
          }
  }
}

TEST(Occupancy, NamesItsLimiter) {
  const Gpu h100 = find("h100");
  EXPECT_EQ(occupancy(h100, {.threads = 256, .registers_per_thread = 32}).limiter, Limiter::kWarps);
  EXPECT_EQ(occupancy(h100, {.threads = 32, .registers_per_thread = 32}).limiter, Limiter::kBlocks);
  EXPECT_EQ(occupancy(h100, {.threads = 256, .registers_per_thread = 72}).limiter, Limiter::kRegisters);
  EXPECT_EQ(occupancy(h100, {.threads = 256, .shared_bytes = 40000}).limiter, Limiter::kSharedMemory);
  EXPECT_EQ(occupancy(h100, {.threads = 256, .barriers = 16}).limiter, Limiter::kBarriers);
  EXPECT_DOUBLE_EQ(occupancy(h100, {.threads = 256, .registers_per_thread = 72}).percent, 37.5);
  EXPECT_EQ(max_threads_per_block(h100, 72), 896);
}

}  // namespace
}  // namespace lanewise::gpu
