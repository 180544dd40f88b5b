// Integer work of many kinds, compiled for the GPU in mixed_sm52.sass and for the host in legacy_test.cpp.
#pragma once

#ifdef __CUDACC__
__device__
#endif
inline int mixed(int a, int b) {
  const long long product = static_cast<long long>(a) * b;
  unsigned sum = a / b + a % 7 + static_cast<unsigned>(product >> 32);
  sum += product < (static_cast<long long>(b) << 20) ? 3 : 5;
  sum += static_cast<signed char>(a >> 8) + (static_cast<unsigned>(b) >> 5 & 0x3ff);
#ifdef __CUDACC__
#pragma unroll 1
#endif
  for (int step = 0; step < (a & 7); ++step) {
    if ((sum & 3) == 1) break;
    sum = (sum & 4) != 0 ? sum * 5 + b : sum % (step + 3);
  }
  return static_cast<int>(sum);
}

#ifdef __CUDACC__
extern "C" __global__ void mix(const int* a, const int* b, int* out) {
  __shared__ int turned[64];
  const int i = blockIdx.x * 64 + threadIdx.x;
  turned[threadIdx.x] = mixed(a[i], b[i]);
  __syncthreads();
  out[i] = turned[63 - threadIdx.x];
}
#endif
