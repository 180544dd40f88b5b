// The throughput and latency of tensor cores. SM_VERSION is the card's architecture, such as 90.
#pragma once

#include "arithmetic.cuh"

struct Fragment {
  unsigned words[6];
};

struct OfFragment {
  using Type = Fragment;
  static __device__ Fragment make(float value) {
    return {{value > 100, value > 101, value > 102, value > 103, value > 104, value > 105}};
  }
};

#define MMA_STEP(Name, instruction)                                                                       \
  struct Name : OfFragment {                                                                              \
    static __device__ Fragment next(Fragment x, Fragment y) {                                             \
      asm volatile(instruction                                                                            \
                   : "+r"(x.words[0]), "+r"(x.words[1]), "+r"(x.words[2]), "+r"(x.words[3])               \
                   : "r"(y.words[0]), "r"(y.words[1]), "r"(y.words[2]), "r"(y.words[3]), "r"(y.words[4]), \
                     "r"(y.words[5]));                                                                    \
      return x;                                                                                           \
    }                                                                                                     \
  }
#define MMA_OPERANDS " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"

MMA_STEP(TuringFp16, "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};");
MMA_STEP(TuringInt8, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%4}, {%5}, {%0,%1};");
MMA_STEP(MmaFp16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" MMA_OPERANDS);
MMA_STEP(MmaBf16, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" MMA_OPERANDS);
MMA_STEP(MmaTf32, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32" MMA_OPERANDS);
MMA_STEP(MmaInt8, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32" MMA_OPERANDS);
MMA_STEP(MmaFp8, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32" MMA_OPERANDS);

struct MmaFp64 {
  using Type = double2;
  static __device__ double2 make(float value) { return {value, value}; }
  static __device__ double2 next(double2 x, double2 y) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(x.x), "+d"(x.y)
                 : "d"(y.x), "d"(y.y));
    return x;
  }
};

// Hopper needs this shape for its full rate.
struct MmaFp64Wide {
  struct Type {
    double parts[4];
  };
  static __device__ Type make(float value) { return {{value, value, value, value}}; }
  static __device__ Type next(Type x, Type y) {
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+d"(x.parts[0]), "+d"(x.parts[1]), "+d"(x.parts[2]), "+d"(x.parts[3])
                 : "d"(y.parts[0]), "d"(y.parts[1]), "d"(y.parts[2]));
    return x;
  }
};

// Reports the latency, and returns the multiply-adds a cycle.
template <class Step>
double measure_mma(const std::string& key, const char* opcodes, int multiply_adds) {
  report("latency." + key, step_cycles<Step, 1, 64>(1, opcodes));
  return multiply_adds / step_cycles<Step, 2, 64>(32, opcodes);
}

#if SM_VERSION == 90
#define WGMMA_SUMS(d, i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define WGMMA(Name, shape_and_types, options)                                                                     \
  struct Name {                                                                                                   \
    static __device__ void issue(unsigned (&d)[32], Fragment a, unsigned long long b) {                           \
      asm volatile("wgmma.mma_async.sync.aligned." shape_and_types                                                \
                   " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24," \
                   "%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1" options ";"                          \
                   : WGMMA_SUMS(d, 0), WGMMA_SUMS(d, 4), WGMMA_SUMS(d, 8), WGMMA_SUMS(d, 12), WGMMA_SUMS(d, 16),  \
                     WGMMA_SUMS(d, 20), WGMMA_SUMS(d, 24), WGMMA_SUMS(d, 28)                                      \
                   : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "l"(b));                 \
    }                                                                                                             \
  }

WGMMA(GroupFp16, "m64n64k16.f32.f16.f16", ", 1, 1, 0");
WGMMA(GroupBf16, "m64n64k16.f32.bf16.bf16", ", 1, 1, 0");
WGMMA(GroupTf32, "m64n64k8.f32.tf32.tf32", ", 1, 1");
WGMMA(GroupFp8, "m64n64k32.f32.e4m3.e4m3", ", 1, 1");
WGMMA(GroupInt8, "m64n64k32.s32.s8.s8", "");

template <class Product, int kProducts>
__global__ void __launch_bounds__(512) group_products(int rounds) {
  __shared__ alignas(1024) unsigned tile[2048];
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) tile[i] = 0;
  constexpr unsigned long long kSwizzledRowsOf128Bytes = 1ull << 62 | 64ull << 32;
  const unsigned long long descriptor = kSwizzledRowsOf128Bytes | __cvta_generic_to_shared(tile) >> 4;
  const Fragment a = OfFragment::make(threadIdx.x % 64 + rounds % 2);
  unsigned sums[32] = {};
  time_rounds(rounds, [&] {
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int product = 0; product < kProducts; ++product) Product::issue(sums, a, descriptor);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  });
  for (unsigned sum : sums) keep(sum);
}

template <class Product, int kProducts>
double group_cycles(const char* opcode, int groups) {
  expect_in_loop(group_products<Product, kProducts>, kProducts, opcode);
  return cycles_of([&] { group_products<Product, kProducts><<<1, 128 * groups>>>(kChainRounds); }) / kChainRounds /
         kProducts / groups;
}

template <class Product>
double group_rate(const char* opcode, int depth) {
  return 64 * 64 * depth / group_cycles<Product, 16>(opcode, 4);
}
#endif

inline void measure_tensor_cores() {
#if SM_VERSION == 75
  report("throughput.tensor_fp16", measure_mma<TuringFp16>("tensor_fp16", "HMMA", 16 * 8 * 8));
  report("throughput.tensor_int8", measure_mma<TuringInt8>("tensor_int8", "IMMA", 8 * 8 * 16));
#else
  const double fp16 = measure_mma<MmaFp16>("tensor_fp16", "HMMA", 16 * 8 * 16);
  report("sm.mma_sync_multiply_adds", fp16);
  [[maybe_unused]] const double bf16 = measure_mma<MmaBf16>("tensor_bf16", "HMMA", 16 * 8 * 16);
  [[maybe_unused]] const double tf32 = measure_mma<MmaTf32>("tensor_tf32", "HMMA", 16 * 8 * 8);
  [[maybe_unused]] const double int8 = measure_mma<MmaInt8>("tensor_int8", "IMMA", 16 * 8 * 32);
#if SM_VERSION == 90
  const double group_fp16 = group_rate<GroupFp16>("HGMMA", 16);
  report("throughput.tensor_fp64", measure_mma<MmaFp64Wide>("tensor_fp64", "DMMA", 16 * 8 * 4));
  report("throughput.tensor_fp16", group_fp16);
  report("throughput.tensor_bf16", group_rate<GroupBf16>("HGMMA", 16));
  report("throughput.tensor_tf32", group_rate<GroupTf32>("HGMMA", 8));
  report("throughput.tensor_fp8", group_rate<GroupFp8>("QGMMA", 32));
  report("throughput.tensor_int8", group_rate<GroupInt8>("IGMMA", 32));

  report("sm.wgmma_latency", group_cycles<GroupFp16, 1>("HGMMA", 1) - 64 * 64 * 16 / group_fp16);
#elif SM_VERSION / 20 != 5  // from sm_100 to sm_119 the peak needs tcgen05, so the published one stands
  report("throughput.tensor_fp64", measure_mma<MmaFp64>("tensor_fp64", "DMMA", 8 * 8 * 4));
  report("throughput.tensor_fp16", fp16);
  report("throughput.tensor_bf16", bf16);
  report("throughput.tensor_tf32", tf32);
  report("throughput.tensor_int8", int8);
#if SM_VERSION >= 89
  report("throughput.tensor_fp8", measure_mma<MmaFp8>("tensor_fp8", "QMMA", 16 * 8 * 32));
#endif
#endif
#endif
}
