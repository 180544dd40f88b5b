// check: profile slow-division
// The GPU has no divider: a division is a sequence of instructions, where multiplying by the reciprocal is one.
#include "example.cuh"

__global__ void spread_by_division(float* x, float total, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = value / total + 1.0f;  // expect: slow-division
  x[i] = value;
}

__global__ void spread_by_reciprocal(float* x, float inverse_total, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = value * inverse_total + 1.0f;
  x[i] = value;
}

int main() {
  const int n = 1 << 20;
  float* x = device_array<float>(n, [](size_t i) { return 1.0f + i % 7; });
  spread_by_division<<<n / 256, 256>>>(x, 3.0f, 64);
  spread_by_reciprocal<<<n / 256, 256>>>(x, 1 / 3.0f, 64);
  return print_status();
}
