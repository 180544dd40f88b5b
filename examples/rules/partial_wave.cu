// check: profile partial-wave
// One block more than an H100 has SMs makes one SM do double work. Many small blocks spread evenly.
#include "example.cuh"

__device__ void settle(float* x, int steps) {
  float value = *x;
  for (int step = 0; step < steps; ++step) value = fmaf(value, value, -0.5f);
  *x = value;
}

__global__ void settle_in_133_blocks(float* x, int n, int steps) {  // expect: partial-wave
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) settle(x + i, steps);
}

__global__ void settle_in_many_blocks(float* x, int steps) {
  settle(x + blockIdx.x * blockDim.x + threadIdx.x, steps);
}

int main() {
  const int n = 133 * 1024 * 8;
  float* x = device_array<float>(n);
  settle_in_133_blocks<<<133, 1024>>>(x, n, 512);
  settle_in_many_blocks<<<n / 256, 256>>>(x, 512);
  return print_status();
}
