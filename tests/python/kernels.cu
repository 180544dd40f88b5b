#include <cuda_bf16.h>

#include <cassert>
#include <cstdio>

__global__ void saxpy(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void every_eighth(float* y, double value) { y[8 * threadIdx.x] = value; }

template <class T>
__global__ void twice(T* values) {
  values[threadIdx.x] = values[threadIdx.x] + values[threadIdx.x];
}
template __global__ void twice(int*);
template __global__ void twice(__nv_bfloat16*);

struct Fill {
  char step;
  long long* to;
  int count;
};
__global__ void fill(Fill work) {
  if (threadIdx.x < work.count) work.to[threadIdx.x] = threadIdx.x * work.step;
}

// Laid out as PyTorch's.
template <class T, int kDimensions, class Traits, class Index>
struct GenericPackedTensorAccessor {
  T* data;
  Index sizes[kDimensions], strides[kDimensions];
};
__global__ void number_rows(GenericPackedTensorAccessor<float, 2, void, int> table) {
  for (int row = 0; row < table.sizes[0]; ++row) table.data[row * table.strides[0] + threadIdx.x * table.strides[1]] = row;
}

__constant__ int offset;
__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + offset;
}

__global__ void greet(int number) {
  printf("hello %d\n", number);
  assert(number > 0);
}

__global__ void wait_for(volatile int* flag) {
  for (int turns = 1; flag[0] == 0; ++turns) flag[1] = turns;
}
