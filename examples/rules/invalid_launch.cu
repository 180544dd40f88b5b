// check: profile invalid-launch
// A block holds at most 1,024 threads. The launch fails, and nothing says so unless the program asks.
#include "example.cuh"

__global__ void clear_in_one_block(float* x) {  // expect: invalid-launch
  x[threadIdx.x] = 0;
}

__global__ void clear_in_many_blocks(float* x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

int main() {
  const int n = 2048;
  float* x = device_array<float>(n);
  clear_in_one_block<<<1, n>>>(x);
  print_status();
  clear_in_many_blocks<<<n / 256, 256>>>(x);
  return print_status();
}
