// check: profile low-occupancy partial-wave invalid-launch
#include "common.cuh"

#define SETTLE                                                  \
  float v = x[threadIdx.x];                                     \
  for (int step = 0; step < steps; ++step) v = v * v - 0.5f;    \
  if (v > 1e30f) x[threadIdx.x] = v

__global__ void one_warp_blocks(float* x, int steps) {  // expect: low-occupancy
  SETTLE;
}
__global__ void much_shared(float* x, int steps) {  // expect: low-occupancy
  SETTLE;
}
__global__ void one_block_over(float* x, int steps) {  // expect: partial-wave
  SETTLE;
}
__global__ void few_blocks(float* x, int steps) {  // expect: partial-wave
  SETTLE;
}
__global__ void too_many_threads(float* x, int steps) {  // expect: invalid-launch
  SETTLE;
}
__global__ void too_much_shared(float* x, int steps) {  // expect: invalid-launch
  SETTLE;
}

__global__ void tiny_helper(float* x, int steps) { SETTLE; }
__global__ void one_increment(float* x) { x[2 * threadIdx.x] += 1; }
__global__ void whole_waves(float* x, int steps) { SETTLE; }
__global__ void many_waves(float* x, int steps) { SETTLE; }

int main() {
  float* x = values<float>(1024, 0, 1);
  one_warp_blocks<<<132 * 32 * 2, 32>>>(x, 4);
  much_shared<<<132 * 4 * 4, 128, 47 * 1024>>>(x, 4);
  one_block_over<<<132 * 2 + 1, 1024>>>(x, 16);
  few_blocks<<<4, 1024>>>(x, 8192);
  too_many_threads<<<1, dim3(64, 32)>>>(x, 1);
  too_much_shared<<<1, 32, 100 * 1024>>>(x, 1);
  cudaGetLastError();
  tiny_helper<<<1, 32>>>(x, 4);
  whole_waves<<<132 * 8, 256>>>(x, 4);
  many_waves<<<132 * 8 * 6 + 1, 256>>>(x, 4);
  one_increment<<<1, 32>>>(x);
  return cudaDeviceSynchronize();
}
