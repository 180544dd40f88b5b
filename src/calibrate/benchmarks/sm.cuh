// What one SM takes for on-chip memory, barriers, branches and instruction fetch.
#pragma once

#include "arithmetic.cuh"

constexpr int kShortSteps = 32;

// Zero, but the compiler cannot know. Chains follow these as offsets or addresses.
__constant__ unsigned constant_zeros[1024];

__device__ inline unsigned after_barrier(unsigned x) {
  __syncthreads();
  return x;
}

__device__ inline unsigned after_fence(unsigned x) {
  __threadfence();
  return x;
}

STEP(Barrier, unsigned, after_barrier(x));
STEP(Fence, unsigned, after_fence(x));

enum class Source { kShared, kConstant, kTexture };

// Lanes start `stride` bytes apart. In a chain, each load's address comes from the last.
template <Source kSource, bool kChain>
__global__ void __launch_bounds__(1024) loads(unsigned stride, cudaTextureObject_t zeros) {
  __shared__ unsigned own_addresses[32 * kShortSteps];
  const unsigned base = __cvta_generic_to_shared(own_addresses), offset = threadIdx.x % 32 * stride;
  own_addresses[threadIdx.x % 32] = base + threadIdx.x % 32 * 4;
  unsigned x = kSource == Source::kShared ? base + offset : offset, sum = 0;
  time_rounds(kChainRounds, [&] {
#pragma unroll
    for (int step = 0; step < kShortSteps; ++step) {
      unsigned value = kChain ? x : x + (kSource == Source::kConstant ? 56 : 128) * step;
      if (kSource == Source::kShared) asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(value));
      if (kSource == Source::kConstant)
        value = *reinterpret_cast<unsigned*>(reinterpret_cast<char*>(constant_zeros) + value);
      if (kSource == Source::kTexture) value = tex1Dfetch<unsigned>(zeros, value);
      (kChain ? x : sum) = kChain ? value : sum | value;
    }
    if (!kChain) x += sum & stride >> 16;
  });
  keep(x);
}

template <Source kSource, bool kChain>
double load_cycles(const char* opcode, int warps, unsigned stride, cudaTextureObject_t zeros = 0) {
  expect_in_loop(loads<kSource, kChain>, kShortSteps, opcode);
  return cycles_of([&] { loads<kSource, kChain><<<1, 32 * warps>>>(stride, zeros); }) / kChainRounds / kShortSteps /
         warps;
}

__device__ __noinline__ unsigned square(unsigned x) { return x * x + 1; }
__device__ unsigned (*square_pointer)(unsigned) = square;

template <bool kIndirect>
__global__ void __launch_bounds__(1024) calls() {
  const auto function = kIndirect ? square_pointer : square;
  unsigned x = threadIdx.x;
  time_rounds(kChainRounds, [&] {
#pragma unroll
    for (int step = 0; step < kShortSteps; ++step) x = function(x);
  });
  keep(x);
}

template <bool kIndirect>
double call_cycles(int warps) {
  expect_in_loop(calls<kIndirect>, kShortSteps, "CALL");
  return cycles_of([&] { calls<kIndirect><<<1, 32 * warps>>>(); }) / kChainRounds / kShortSteps / warps;
}

inline void measure_sm(void* zeros) {
  report("sm.shared_latency", load_cycles<Source::kShared, true>("LDS", 1, 4));
  report("sm.constant_latency", load_cycles<Source::kConstant, true>("LDC", 1, 0));
  report("sm.address_unit_cycles", load_cycles<Source::kConstant, false>("LDC", 32, 4) / 32);

  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {zeros, cudaCreateChannelDesc<unsigned>(), 1 << 20};
  cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  report("sm.texture_latency", load_cycles<Source::kTexture, true>("TLD", 1, 1, texture));
  report("sm.texture_cycles", load_cycles<Source::kTexture, false>("TLD", 32, 1, texture));

  report("sm.barrier_latency", step_cycles<Barrier, 1, kShortSteps>(1, "BAR") - 2);
  report("sm.fence_latency", step_cycles<Fence, 1, kShortSteps>(1, "MEMBAR"));

  report("sm.indirect_jump_latency", std::max(call_cycles<true>(1) - call_cycles<false>(1), 0.0));
  report("sm.indirect_jump_cycles", std::max(call_cycles<true>(32) - call_cycles<false>(32), 0.0));

  // 64 KiB of code, which is past the SM's own cache.
  report("sm.fetch_cycles", step_cycles<Fp32Fma, 4, 4096>(1, "FFMA"));
}
