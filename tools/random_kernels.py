#!/usr/bin/env python3
"""Write a CUDA program of random kernels, to compare lanewise with a GPU bit for bit and counter for counter.

    random_kernels.py --seed 1 --kernels 50 > random_1.cu

The kernels mix integer, float, half and double arithmetic with nested divergent control flow, calls, and global,
shared and local memory. None has a race, so a GPU always prints the same digests.
"""

import argparse
import random

PRELUDE = """\
#include <cuda_fp16.h>

#include "harness.cuh"

using u32 = unsigned;
using u64 = unsigned long long;
constexpr int kThreads = 96, kBlocks = 2, kInputs = 4096;

__device__ __noinline__ u32 stir(u32 x, u32 y) {
  for (u32 i = 0; i < (y & 3); ++i) x = x * 31 + (x >> 7);
  return x & 16 ? x ^ y : x + y;
}
__device__ __noinline__ u32 descend(u32 x, u32 depth) {
  if (depth == 0) return x;
  return x & 1 ? descend(x / 2, depth - 1) + 3 : descend(x * 5 + 1, depth - 1) ^ x;
}
__device__ u32 bits(float x) { return x == x ? __float_as_uint(x) : 1; }
__device__ u64 bits(double x) { return x == x ? __double_as_longlong(x) : 1; }
"""

KERNEL = """
__global__ void {name}(const u32* in, u64* out, u32* sums) {{
  __shared__ u32 table[256], own[kThreads * 3];
  const u32 t = threadIdx.x, i = blockIdx.x * kThreads + t;
  for (u32 j = t; j < 256; j += kThreads) table[j] = in[j * 7];
  for (u32 j = 0; j < 3; ++j) own[t * 3 + j] = j;
  __syncthreads();
  u32 a = in[i], b = in[i + 512], c = t, stack[8] = {{}};
  u64 w = a * 0x9e3779b97f4aull;
  float f = a * 1e-9f, g = b * -3e-8f;
  double d = b * 1e-7;
{body}
  {finish}
}}
"""
FINISH = "out[i] = w + a + (u64(b) << 20) + c * 7 + bits(f) * 3 + bits(g) + bits(d) + stack[a % 8] + own[t * 3 + 1];"

MAIN = """
int main() {{
  u32* in = to_device(random_values<u32>(kInputs, 0, 4294967295.0, {seed}));
  for (auto kernel : {{{names}}}) {{
    u64* out = device_zeros<u64>(kThreads * kBlocks + 32);
    kernel<<<kBlocks, kThreads>>>(in, out, reinterpret_cast<u32*>(out + kThreads * kBlocks));
    print_exact("kernel", out, kThreads * kBlocks + 32);
  }}
}}
"""

# In these, I is an integer, W a 64-bit one, F a float, D a double, C a condition and K a small constant.
FORMS = {
    "I": "I + I; I - I; I * I; I ^ I; I & ~I; I | I; I << K; I >> K; I >> (I & 31); u32(int(I) >> (I & 31));"
    "I / (I | 1);"
    "I % (K + 1); u32(int(I) / int((I >> 9) + 1)); min(I, I); u32(max(int(I), int(I))); u32(__popc(I)); u32(__clz(I));"
    "__brev(I); u32(__ffs(I)); __umulhi(I, I); __byte_perm(I, I, I); __funnelshift_l(I, I, I); __vaddus4(I, I);"
    "__vabsdiffs2(I, I); __dp4a(I, I, I); __usad(I, I, I); u32(short(I)); (C ? I : I); u32(W); u32(W >> 32);"
    "__float2uint_rn(F); u32(__float2int_rz(F)); u32(__double2int_rd(D)); bits(F); in[I % kInputs];"
    "in[(i + K) % kInputs]; table[I % 256]; table[t * K % 256]; stack[I % 8]; own[t * 3 + I % 3]; stir(I, I);"
    "u32(reinterpret_cast<const unsigned char*>(in)[I % 999]); descend(I, I % 4)",
    "W": "W + W; W - W; W * W; W ^ W; W << (I & 63); W >> (I & 63); u64((long long)(W) >> K); W / (W | 1); W % 1000003;"
    "__umul64hi(W, W); u64(I) * I; u64((long long)(int(I)) * int(I)); min(W, W); bits(D); __float2ull_rz(F);"
    "reinterpret_cast<const u64*>(in)[I % 512]",
    "F": "F + F; F - F; F * F; F * F + F; F / F; sqrtf(fabsf(F)); fminf(F, F); -fabsf(F); __fadd_rz(F, F);"
    "__fmul_ru(F, F); __fmaf_rd(F, F, F); __saturatef(F); floorf(F); float(I); float(int(I) % 100); float(D); float(W);"
    "expf(F * 0.01f); __sinf(F); logf(fabsf(F)); rsqrtf(F); __fdividef(F, F); tanhf(F); cosf(F); (C ? F : F);"
    "__half2float(__hfma(__float2half(F), __float2half(F), __float2half(F)))",
    "D": "D + D; D * D; D * D - D; D / D; sqrt(fabs(D)); fmax(D, D); double(F); double(int(I)); __dadd_ru(D, D);"
    "rint(D); exp(D * 0.001); double(W)",
    "C": "I & 1; I % 3 == 0; I % 8 < 3; I < I; int(I) > int(I); t < K; t % 32 >= K; W < W; F < F; D >= D;"
    "(C && C); (C || C); blockIdx.x == 0",
}
VARIABLES = {"I": ["a", "b", "c"], "W": ["w"], "F": ["f", "g"], "D": ["d"]}
EFFECTS = [
    "stack[I % 8] = I;",
    "own[t * 3 + I % 3] = I;",
    "atomicAdd(sums + I % 32, I);",
    "atomicMax(sums + 32 + I % 32, I);",
    "a += __activemask();",
    "b += *static_cast<const volatile u32*>(in + I % 64);",
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def fill(self, form: str, depth: int) -> str:
        def part(at: int, letter: str) -> str:
            alone = not any(near.isalnum() or near == "_" for near in form[max(at - 1, 0) : at] + form[at + 1 : at + 2])
            return self.expression(letter, depth) if alone and letter in "IWFDCK" else letter

        return "".join(part(at, letter) for at, letter in enumerate(form))

    def expression(self, kind: str, depth: int) -> str:
        if kind == "K":
            return f"{self.random.randrange(1, 32)}u"
        if kind != "C" and (depth <= 0 or self.random.random() < 0.3):
            return self.random.choice(VARIABLES[kind])
        form = self.fill(self.random.choice(FORMS[kind].split(";")).strip(), depth - 1)
        return f"(+{form})"  # the sign keeps (double(int(a))) from reading as a cast

    def statement(self, depth: int, in_loop: bool) -> str:
        roll = self.random.random()
        if depth == 0 or roll < 0.4:
            if self.random.random() < 0.15:
                return self.fill(self.random.choice(EFFECTS), 1)
            kind = self.random.choice("IIIIWFFD")
            return f"{self.random.choice(VARIABLES[kind])} += {self.expression(kind, 2)};"
        condition = self.expression("C", 1)
        if roll < 0.55:
            return f"if {condition} {self.block(depth - 1, in_loop)}"
        if roll < 0.68:
            return f"if {condition} {self.block(depth - 1, in_loop)} else {self.block(depth - 1, in_loop)}"
        if roll < 0.82:
            trips = self.fill("I % 5", 0)
            return f"for (u32 j{depth} = {trips}; j{depth} > 0; --j{depth}) {self.block(depth - 1, True)}"
        if roll < 0.87:
            cases = " ".join(
                f"case {value}: {self.block(0, False)} {'break;' if self.random.random() < 0.8 else ''}"
                for value in range(self.random.randrange(3, 8))
            )
            return f"switch ({self.fill('I % 8', 0)}) {{ {cases} }}"
        leave = self.random.choice(["break;", "continue;"] * 2 * in_loop + [f"{{ {FINISH} return; }}"])
        return f"if {condition} {leave}"

    def block(self, depth: int, in_loop: bool) -> str:
        return "{ " + " ".join(self.statement(depth, in_loop) for _ in range(self.random.randrange(1, 4))) + " }"

    def kernel(self, name: str) -> str:
        body = "\n".join("  " + self.statement(3, False) for _ in range(self.random.randrange(2, 6)))
        return KERNEL.format(name=name, body=body, finish=FINISH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kernels", type=int, default=50)
    args = parser.parse_args()
    writer = Writer(args.seed)
    names = [f"kernel_{index}" for index in range(args.kernels)]
    print(PRELUDE + "".join(map(writer.kernel, names)) + MAIN.format(seed=args.seed, names=", ".join(names)), end="")


if __name__ == "__main__":
    main()
