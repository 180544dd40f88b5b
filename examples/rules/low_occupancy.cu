// check: profile low-occupancy
// A block that reserves far more shared memory than it uses keeps other blocks off its SM.
#include "example.cuh"

__global__ void reverse_oversized(const float* in, float* out) {  // expect: low-occupancy
  __shared__ float segment[12000];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  segment[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = segment[blockDim.x - 1 - threadIdx.x];
}

__global__ void reverse_fitted(const float* in, float* out) {
  __shared__ float segment[256];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  segment[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = segment[blockDim.x - 1 - threadIdx.x];
}

int main() {
  const int n = 1 << 22;
  float *in = device_array<float>(n), *out = device_array<float>(n);
  reverse_oversized<<<n / 256, 256>>>(in, out);
  reverse_fitted<<<n / 256, 256>>>(in, out);
  return print_status();
}
