// check: profile double-promotion
// A literal without its f is a double, and takes the whole expression with it.
#include "example.cuh"

__global__ void relax_promoted(float* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = 0.97 * value + 0.1;  // expect: double-promotion
  x[i] = value;
}

__global__ void relax_in_float(float* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = 0.97f * value + 0.1f;
  x[i] = value;
}

int main() {
  const int n = 1 << 20;
  float* x = device_array<float>(n);
  relax_promoted<<<n / 256, 256>>>(x, 64);
  relax_in_float<<<n / 256, 256>>>(x, 64);
  return print_status();
}
