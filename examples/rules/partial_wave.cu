// check: profile partial-wave
// One block more than an H100 has SMs makes one SM do double work. Small blocks spread evenly.
#include "example.cuh"

__device__ void settle(float* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = fmaf(value, value, -0.5f);
  x[i] = value;
}

__global__ void settle_big_blocks(float* x, int steps) {  // expect: partial-wave
  settle(x, steps);
}

__global__ void settle_small_blocks(float* x, int steps) {
  settle(x, steps);
}

int main() {
  const int n = 133 * 1024;
  float* x = device_array<float>(n);
  settle_big_blocks<<<n / 1024, 1024>>>(x, 4096);
  settle_small_blocks<<<n / 128, 128>>>(x, 4096);
  return print_status();
}
