// check: profile misaligned-access
// A float4 must start at a multiple of 16 bytes. The fault ends the context, so here the mended kernel runs first.
#include "example.cuh"

__global__ void sum_quads_cast(const float* x, float* sums) {
  float4 quad = reinterpret_cast<const float4*>(x)[threadIdx.x];  // expect: misaligned-access
  sums[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

__global__ void sum_quads_by_element(const float* x, float* sums) {
  const float* quad = x + 4 * threadIdx.x;
  sums[threadIdx.x] = quad[0] + quad[1] + quad[2] + quad[3];
}

int main() {
  float *x = device_array<float>(129), *sums = device_array<float>(32);
  sum_quads_by_element<<<1, 32>>>(x + 1, sums);
  sum_quads_cast<<<1, 32>>>(x + 1, sums);
  return print_status();
}

// prints: cudaErrorMisalignedAddress
