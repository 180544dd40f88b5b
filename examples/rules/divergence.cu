// check: profile divergence
// A warp whose lanes disagree runs both sides of a branch. Choosing by warp does the same work with full warps.
#include "example.cuh"

__device__ float decay(float x, int steps) {
  for (int step = 0; step < steps; ++step) x = fmaf(x, 0.5f, 0.25f);
  return x;
}

__device__ float oscillate(float x, int steps) {
  for (int step = 0; step < steps; ++step) x = fmaf(x, x, -1.0f);
  return x;
}

__global__ void choose_by_thread(float* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = i % 2 == 0 ? decay(x[i], steps) : oscillate(x[i], steps);  // expect: divergence
}

__global__ void choose_by_warp(float* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = i / 128 % 2 == 0 ? decay(x[i], steps) : oscillate(x[i], steps);
}

int main() {
  const int n = 1 << 20;
  float* x = device_array<float>(n);
  choose_by_thread<<<n / 256, 256>>>(x, 256);
  choose_by_warp<<<n / 256, 256>>>(x, 256);
  return print_status();
}
