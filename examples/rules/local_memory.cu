// check: profile local-memory
// Registers cannot be indexed at run time, so a ring buffer goes to local memory. Unrolling makes each index constant.
#include "example.cuh"

constexpr int kDelay = 16;

__global__ void echo_indexed(float* samples, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float level = samples[i], ring[kDelay] = {};  // expect: local-memory
#pragma unroll 4
  for (int step = 0; step < steps; ++step)
    ring[step % kDelay] = level = fmaf(0.5f, level, ring[step % kDelay]);  // expect: local-memory
  samples[i] = level;
}

__global__ void echo_unrolled(float* samples, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float level = samples[i], ring[kDelay] = {};
  for (int step = 0; step < steps; step += kDelay) {
#pragma unroll
    for (int slot = 0; slot < kDelay; ++slot) ring[slot] = level = fmaf(0.5f, level, ring[slot]);
  }
  samples[i] = level;
}

int main() {
  const int n = 1 << 20;
  float* samples = device_array<float>(n);
  echo_indexed<<<n / 256, 256>>>(samples, 64);
  echo_unrolled<<<n / 256, 256>>>(samples, 64);
  return print_status();
}
