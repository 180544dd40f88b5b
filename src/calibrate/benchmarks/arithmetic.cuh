// The throughput and latency of each class of arithmetic.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "bench.cuh"

constexpr int kChainRounds = 64;
constexpr int kChainSteps = 128;  // in a round, over all chains

// Each thread runs `kChains` independent chains of x = Step(x, y).
template <class Step, int kChains, int kSteps>
__global__ void __launch_bounds__(1024) chains(int rounds, float seed) {
  using T = typename Step::Type;
  T x[kChains], y[kChains];
  for (int chain = 0; chain < kChains; ++chain) {
    x[chain] = Step::make(seed + (threadIdx.x + chain) % 3);
    y[chain] = Step::make(seed * (1 + (threadIdx.x + chain) % 2));
  }
  time_rounds(rounds, [&] {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) x[step % kChains] = Step::next(x[step % kChains], y[step % kChains]);
  });
  for (const T& value : x) keep(value);
}

template <class T>
struct Of {
  using Type = T;
  static __device__ T make(float value) { return static_cast<T>(value); }
};
template <>
__device__ half2 Of<half2>::make(float value) {
  return __floats2half2_rn(value, value / 2);
}
template <>
__device__ nv_bfloat162 Of<nv_bfloat162>::make(float value) {
  return __floats2bfloat162_rn(value, value / 2);
}

#define STEP(Name, T, expression)                              \
  struct Name : Of<T> {                                        \
    static __device__ T next(T x, T& y) { return expression; } \
  }

// A Fibonacci step, since the compiler would fold repeated additions of one value.
__device__ inline unsigned add_and_swap(unsigned x, unsigned& y) {
  asm volatile("add.u32 %0, %0, %1;" : "+r"(y) : "r"(x));
  const unsigned sum = y;
  y = x;
  return sum;
}

__device__ inline float fast_exp2(float x) {
  asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline unsigned long long wide_product(unsigned long long x) { return (x >> 32) * static_cast<unsigned>(x); }

STEP(Fp16Add, half2, __hadd2_rn(x, y));
STEP(Fp16Mul, half2, __hmul2_rn(x, y));
STEP(Fp16Fma, half2, __hfma2(x, y, y));
STEP(Bf16Fma, nv_bfloat162, __hfma2(x, y, y));
STEP(Fp32Add, float, __fadd_rn(x, y));
STEP(Fp32Mul, float, __fmul_rn(x, y));
STEP(Fp32Fma, float, fmaf(x, y, 0.5f));
STEP(Fp64Add, double, __dadd_rn(x, y));
STEP(Fp64Mul, double, __dmul_rn(x, y));
STEP(Fp64Fma, double, fma(x, y, 0.5));
STEP(IntAdd, unsigned, add_and_swap(x, y));
STEP(IntLogic, unsigned, __funnelshift_l(x, y, x));
STEP(IntMul, unsigned, x* x + y);
STEP(IntMulWide, unsigned long long, wide_product(x));
STEP(IntBitCount, unsigned, __popc(x));
STEP(Special, float, fast_exp2(x));
STEP(Convert32, float, __int_as_float(__float2int_rz(x)));
STEP(Convert64, double, __longlong_as_double(__double2ll_rz(x)));
STEP(Shuffle, unsigned, __shfl_xor_sync(~0u, x, 1));
STEP(Fp32Sin, float, sinf(x));
STEP(Fp32Sqrt, float, sqrtf(x));
STEP(Fp32Reciprocal, float, 1 / x);
STEP(Fp32Divide, float, y / x);
STEP(Fp64Sin, double, sin(x));
STEP(Fp64Sqrt, double, sqrt(x));
STEP(Fp64Reciprocal, double, 1 / x);
STEP(Fp64Divide, double, y / x);
STEP(IntDivide, int, (y + 1'000'000) / x);

// The cycles of one step in one warp, with `warps` at work.
template <class Step, int kChains, int kSteps = kChainSteps>
double step_cycles(int warps, const char* opcodes) {
  expect_in_loop(chains<Step, kChains, kSteps>, kSteps, opcodes);
  return cycles_of([&] { chains<Step, kChains, kSteps><<<1, 32 * warps>>>(kChainRounds, 1.5f); }) / kChainRounds /
         kSteps / warps;
}

template <class Step, int kSteps = kChainSteps>
void measure_operation(const std::string& key, const char* opcodes, int results_per_lane = 1) {
  constexpr int kChains = kSteps >= kChainSteps ? 8 : 4;
  report("throughput." + key, 32 * results_per_lane / step_cycles<Step, kChains, kSteps>(32, opcodes));
  report("latency." + key, step_cycles<Step, 1, kSteps>(1, opcodes));
}

inline void measure_arithmetic() {
  measure_operation<Fp16Add>("fp16_add", "HADD2 HFMA2", 2);
  measure_operation<Fp16Mul>("fp16_mul", "HMUL2 HFMA2", 2);
  measure_operation<Fp16Fma>("fp16_fma", "HFMA2", 2);
  if (attribute(cudaDevAttrComputeCapabilityMajor) >= 8) measure_operation<Bf16Fma>("bf16_fma", "HFMA2", 2);
  measure_operation<Fp32Add, 512>("fp32_add", "FADD");
  measure_operation<Fp32Mul, 512>("fp32_mul", "FMUL");
  measure_operation<Fp32Fma, 512>("fp32_fma", "FFMA");
  measure_operation<Fp64Add>("fp64_add", "DADD");
  measure_operation<Fp64Mul>("fp64_mul", "DMUL");
  measure_operation<Fp64Fma>("fp64_fma", "DFMA");
  measure_operation<IntAdd>("int_add", "IADD3 IADD IMAD VIADD");
  measure_operation<IntLogic>("int_logic", "SHF");
  measure_operation<IntMul>("int_mul", "IMAD");
  measure_operation<IntMulWide>("int_mul_wide", "IMAD");
  measure_operation<IntBitCount>("int_bit_count", "POPC");
  measure_operation<Special>("special", "MUFU");
  measure_operation<Convert32>("convert_32", "F2I");
  measure_operation<Convert64>("convert_64", "F2I");
  measure_operation<Shuffle>("shuffle", "SHFL");
  // Sequences of instructions, each checked by one that it must hold.
  measure_operation<Fp32Sin, 4>("fp32_sin", "F2I");
  measure_operation<Fp32Sqrt, 8>("fp32_sqrt", "MUFU");
  measure_operation<Fp32Reciprocal, 8>("fp32_reciprocal", "MUFU");
  measure_operation<Fp32Divide, 8>("fp32_divide", "MUFU");
  measure_operation<Fp64Sin, 4>("fp64_sin", "F2I");
  measure_operation<Fp64Sqrt, 8>("fp64_sqrt", "MUFU");
  measure_operation<Fp64Reciprocal, 8>("fp64_reciprocal", "MUFU");
  measure_operation<Fp64Divide, 8>("fp64_divide", "MUFU");
  measure_operation<IntDivide, 8>("int_divide", "MUFU");
}
