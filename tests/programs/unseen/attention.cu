// Attention with an online softmax over bf16 keys and values, and RMS normalisation with rotary embedding in fp16.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "harness.cuh"

__global__ void attend(const __nv_bfloat162* q, const __nv_bfloat162* k, const __nv_bfloat162* v, __half2* out,
                       int length) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y, first = row / length * length;
  const float2 query = __bfloat1622float2(q[row * 32 + threadIdx.x]);
  float most = -INFINITY, total = 0;
  float2 sum{};
  for (int other = first; other <= row; ++other) {
    const float2 key = __bfloat1622float2(k[other * 32 + threadIdx.x]),
                 value = __bfloat1622float2(v[other * 32 + threadIdx.x]);
    float score = query.x * key.x + query.y * key.y;
    for (int step = 16; step > 0; step /= 2) score += __shfl_xor_sync(~0u, score, step);
    const float new_most = fmaxf(most, score), old_share = exp2f(most - new_most), share = exp2f(score - new_most);
    sum = {sum.x * old_share + share * value.x, sum.y * old_share + share * value.y};
    total = total * old_share + share;
    most = new_most;
  }
  out[row * 32 + threadIdx.x] = __floats2half2_rn(sum.x / total, sum.y / total);
}

__global__ void normalise_and_rotate(__half2* rows, int length) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  __half2 pair = rows[row * 32 + threadIdx.x], squares = __hmul2(pair, pair);
  for (int step = 16; step > 0; step /= 2) squares = __hadd2(squares, __shfl_xor_sync(~0u, squares, step));
  pair = __hmul2(pair, __half2half2(hrsqrt(__hadd(squares.x, squares.y))));
  const __half2 angle = __float2half2_rn(row % length * __powf(100, threadIdx.x / -32.0f));
  rows[row * 32 + threadIdx.x] = __hfma2(pair, h2cos(angle), __hmul2(__halves2half2(-pair.y, pair.x), h2sin(angle)));
}

int main() {
  const int length = 96, rows = 48 * length;
  const auto matrix = [](int seed) {
    return reinterpret_cast<__nv_bfloat162*>(to_device(random_values<__nv_bfloat16>(rows * 64, -1, 1, seed)));
  };
  __half2* out = device_zeros<__half2>(rows * 32);
  attend<<<rows / 4, dim3(32, 4)>>>(matrix(1), matrix(2), matrix(3), out, length);
  print_exact("attend", out, rows * 32);
  normalise_and_rotate<<<rows / 8, dim3(32, 8)>>>(out, length);
  print_exact("normalise_and_rotate", out, rows * 32);
}
