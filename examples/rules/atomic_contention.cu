// check: profile atomic-contention
// Atomics on one address take turns. Summing within the block first leaves one for each block.
#include "example.cuh"

__global__ void sum_by_thread(const float* x, float* total) {
  atomicAdd(total, x[blockIdx.x * blockDim.x + threadIdx.x]);  // expect: atomic-contention
}

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
  return value;
}

__global__ void sum_by_block(const float* x, float* total) {
  __shared__ float sums[32];
  float sum = warp_sum(x[blockIdx.x * blockDim.x + threadIdx.x]);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(sums[threadIdx.x]);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

int main() {
  const int n = 1 << 18;
  float *x = device_array<float>(n, [](size_t) { return 1.0f; }), *total = device_array<float>(1);
  sum_by_thread<<<n / 1024, 1024>>>(x, total);
  sum_by_block<<<n / 1024, 1024>>>(x, total);
  return print_status();
}
