// check: profile out-of-bounds
// The grid is rounded up to whole blocks, so its last threads have no element. A GPU lets this pass in silence.
#include "example.cuh"

__global__ void fill_unchecked(float* x, int n) {
  x[blockIdx.x * blockDim.x + threadIdx.x] = n;  // expect: out-of-bounds
}

__global__ void fill_checked(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = n;
}

int main() {
  const int n = 1000;
  float* x = device_array<float>(n);
  fill_unchecked<<<(n + 255) / 256, 256>>>(x, n);
  fill_checked<<<(n + 255) / 256, 256>>>(x, n);
  return print_status();
}
