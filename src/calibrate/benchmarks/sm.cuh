// What one SM takes for on-chip memory, barriers, branches and instruction fetch.
#pragma once

#include "arithmetic.cuh"

constexpr int kShortSteps = 32;
constexpr unsigned kLoadedAddress = 1024;  // in shared memory; what it holds does not matter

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

__device__ inline unsigned load_word(unsigned address) {
  asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(address) : "r"(kLoadedAddress));
  return address;
}

__device__ inline unsigned load_four_words(unsigned) {
  uint4 words;
  asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(kLoadedAddress));
  return words.w;
}

STEP(LoadWord, unsigned, load_word(x));
STEP(LoadFourWords, unsigned, load_four_words(x));
STEP(HighProduct, unsigned, __umulhi(x, y));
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

constexpr int kFmasBeside = 14;

// One `Step` among enough fp32 FMAs that issue is the limit.
template <class Step>
__global__ void __launch_bounds__(1024) among_fmas(float seed) {
  auto x = Step::make(seed + threadIdx.x % 2), y = Step::make(seed);
  float sums[kFmasBeside / 2];
  for (int chain = 0; chain < kFmasBeside / 2; ++chain) sums[chain] = threadIdx.x + chain;
  time_rounds(kChainRounds, [&] {
#pragma unroll
    for (int step = 0; step < kShortSteps; ++step) {
      x = Step::next(x, y);
#pragma unroll
      for (int fma = 0; fma < kFmasBeside; ++fma)
        sums[fma % (kFmasBeside / 2)] = fmaf(sums[fma % (kFmasBeside / 2)], 0.5f, seed);
    }
  });
  keep(x);

  for (float sum : sums) keep(sum);
}

// The issue slots that it takes.
template <class Step>
double issue_cycles(const char* opcode) {
  constexpr int kWarpsPerScheduler = 8;
  const auto cycles = [](auto kernel) {
    return cycles_of([&] { kernel<<<1, 1024, 2 * kLoadedAddress>>>(1.5f); }) / kChainRounds / kShortSteps /
           kWarpsPerScheduler;
  };
  expect_in_loop(among_fmas<Step>, kShortSteps, opcode);
  const double with_fma = cycles(among_fmas<Fp32Mul>);
  // A card whose FMAs leave half of its slots free, or whose unit for `Step` is the limit, shows nothing here.
  const double extra = cycles(among_fmas<Step>) - with_fma;
  return with_fma > 1.5 * kFmasBeside || extra > 4 ? 1 : 1 + std::max(extra, 0.0);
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

  report("sm.special_issue_cycles", issue_cycles<Special>("MUFU"));
  report("sm.fp64_issue_cycles", issue_cycles<Fp64Fma>("DFMA"));
  report("sm.wide_multiply_issue_cycles", issue_cycles<HighProduct>("IMAD"));
  report("sm.load_issue_cycles", issue_cycles<LoadWord>("LDS"));
  report("sm.wide_load_issue_cycles", issue_cycles<LoadFourWords>("LDS"));

  // 64 KiB of code, which is past the SM's own cache.
  report("sm.fetch_cycles", step_cycles<Fp32Fma, 4, 4096>(1, "FFMA"));
}
