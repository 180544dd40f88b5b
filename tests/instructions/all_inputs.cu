// Prints a digest of each special function over every 32-bit input or, given a step, over every step-th one.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

constexpr std::uint32_t kThreads = 1 << 16, kBlock = 256;

template <class Function>
__global__ void digest(std::uint32_t step, std::uint32_t count, unsigned long long* total) {
  std::uint32_t x = (blockIdx.x * kBlock + threadIdx.x) * step;
  unsigned long long sum = 0;
#pragma unroll 8
  for (std::uint32_t at = 0; at < count; ++at, x += kThreads * step)
    sum += static_cast<unsigned long long>(Function{}(x)) * (x * 0x9e3779b1 | 1);
  atomicAdd(total, sum);
}

template <class Function>
void print(const char* name, std::uint32_t step) {
  unsigned long long *total, value = 0;
  cudaMalloc(&total, sizeof value);
  cudaMemset(total, 0, sizeof value);
  digest<Function><<<kThreads / kBlock, kBlock>>>(step, ((1 << 16) + step - 1) / step, total);
  if (cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost) != cudaSuccess) std::exit(1);
  std::printf("step %u %s %016llx\n", step, name, value);
}

// clang-format off
#define FUNCTIONS(WORD, UPPER_WORD) \
  WORD(Rcp, "rcp.approx.ftz.f32") WORD(Rsq, "rsqrt.approx.ftz.f32") WORD(Sqrt, "sqrt.approx.ftz.f32") \
  WORD(Sin, "sin.approx.ftz.f32") WORD(Cos, "cos.approx.ftz.f32") WORD(Ex2, "ex2.approx.ftz.f32") \
  WORD(Lg2, "lg2.approx.ftz.f32") WORD(Tanh, "tanh.approx.f32") \
  UPPER_WORD(Rcp64H, "rcp.approx.ftz.f64") UPPER_WORD(Rsq64H, "rsqrt.approx.ftz.f64")
// Each half has all its values within the first 2^16 multiples of an odd step.
#define HALF_FUNCTIONS(WORD) \
  WORD(Ex2F16, "ex2.approx.f16x2") WORD(TanhF16, "tanh.approx.f16x2") \
  WORD(Ex2Bf16, "ex2.approx.ftz.bf16x2") WORD(TanhBf16, "tanh.approx.bf16x2")

#define DEFINE(Name, ptx) \
  struct Name { __device__ std::uint32_t operator()(std::uint32_t x) const { asm(ptx : "+r"(x)); return x; } };
#define DEFINE_WORD(Name, opcode) DEFINE(Name, opcode " %0, %0;")
#define DEFINE_UPPER_WORD(Name, opcode) \
  DEFINE(Name, "{ .reg .b64 d; mov.b64 d, {0, %0}; " opcode " d, d; mov.b64 {_, %0}, d; }")
FUNCTIONS(DEFINE_WORD, DEFINE_UPPER_WORD)
HALF_FUNCTIONS(DEFINE_WORD)

#define PRINT(Name, opcode) print<Name>(opcode, step);
#define PRINT_HALF(Name, opcode) print<Name>(opcode, 0xffff);
int main(int count, char** arguments) {
  const std::uint32_t step = count > 1 ? std::atoi(arguments[1]) : 1;
  FUNCTIONS(PRINT, PRINT)
  HALF_FUNCTIONS(PRINT_HALF)
}
