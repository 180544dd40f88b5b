// check: profile shared-race
// A thread reads what another warp writes, and nothing makes it wait. Run with --check races.
#include "example.cuh"

__global__ void reverse_racing(float* x) {
  __shared__ float segment[256];
  segment[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = segment[255 - threadIdx.x];  // expect: shared-race
}

__global__ void reverse_after_barrier(float* x) {
  __shared__ float segment[256];
  segment[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = segment[255 - threadIdx.x];
}

int main() {
  float* x = device_array<float>(256);
  reverse_racing<<<1, 256>>>(x);
  reverse_after_barrier<<<1, 256>>>(x);
  return print_status();
}
