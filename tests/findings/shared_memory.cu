// check: profile bank-conflict atomic-contention
#include "common.cuh"

template <class T, int kPitch>
__device__ T by_rows_then_columns(T value) {
  __shared__ T tile[32][kPitch];
  tile[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  return tile[threadIdx.x][threadIdx.y];  // expect: bank-conflict
}
__global__ void float_column(float* x) { x[threadIdx.x] = by_rows_then_columns<float, 32>(x[threadIdx.x]); }
__global__ void double_column(double* x) { x[threadIdx.x] = by_rows_then_columns<double, 32>(x[threadIdx.x]); }

__global__ void tree(float* x) {
  __shared__ float partial[2 * kBlock];
  partial[threadIdx.x] = partial[threadIdx.x + kBlock] = x[THREAD];
  for (int stride = 1; stride <= kBlock; stride *= 2) {
    __syncthreads();
    int at = 2 * stride * threadIdx.x;
    if (at < 2 * kBlock) partial[at] += partial[at + stride];  // expect: bank-conflict
  }
  __syncthreads();
  x[THREAD] = partial[0];
}
__global__ void interleaved_store(float* x) {
  __shared__ float both[2 * kBlock];
  both[2 * threadIdx.x] = x[THREAD];  // expect: bank-conflict
  __syncthreads();
  x[THREAD] = both[threadIdx.x & ~1];
}
__global__ void float_total(const float* x, float* total) {
  atomicAdd(total, x[THREAD]);  // expect: atomic-contention
}
__global__ void integer_total(const int* x, int* total) {
  atomicAdd(total, x[THREAD]);  // expect: atomic-contention
}
__global__ void few_bins(const int* x, int* bins) {
  atomicAdd(&bins[x[THREAD] % 4], 1);  // expect: atomic-contention
}
__global__ void shared_total(const float* x, float* totals) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, x[THREAD]);  // expect: atomic-contention
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(totals, total);
}

__global__ void padded(float* x) {
  __shared__ float tile[32][33];
  tile[threadIdx.y][threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x][threadIdx.y] + tile[threadIdx.y][0];
}
__global__ void swizzled(float* x) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x ^ threadIdx.y] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x][threadIdx.y ^ threadIdx.x];
}
__global__ void odd_stride_and_widths(float* x) {
  __shared__ float triples[3 * kBlock];
  __shared__ double wide[kBlock];
  __shared__ char narrow[kBlock];
  for (int part = 0; part < 3; ++part) triples[3 * threadIdx.x + part] = x[THREAD];
  wide[threadIdx.x] = narrow[threadIdx.x] = threadIdx.x;
  __syncthreads();
  x[THREAD] = triples[threadIdx.x] + wide[threadIdx.x ^ 32] + narrow[threadIdx.x ^ 1];
}
__global__ void own_counters(const float* x, float* sums) { atomicAdd(&sums[THREAD], x[THREAD]); }
__global__ void private_bins(const int* x, int* bins) {
  __shared__ int counts[kBlock];
  counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[x[THREAD] % kBlock], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
__global__ void one_per_block(const int* x, int* total) {
  int count = __syncthreads_count(x[THREAD] > 100);
  if (threadIdx.x == 0) atomicAdd(total, count);
}

int main() {
  float *x = values<float>(kCount), *sums = values<float>(kCount);
  int *keys = values<int>(kCount, 0, 4096), *bins = values<int>(kBlock);
  float_column<<<1, dim3(32, 32)>>>(x);
  double_column<<<1, dim3(32, 32)>>>(values<double>(32));
  tree<<<kGrid, kBlock>>>(x);
  interleaved_store<<<kGrid, kBlock>>>(x);
  float_total<<<kGrid, kBlock>>>(x, sums);
  integer_total<<<kGrid, kBlock>>>(keys, bins);
  few_bins<<<kGrid, kBlock>>>(keys, bins);
  shared_total<<<kGrid, kBlock>>>(x, sums);
  padded<<<1, dim3(32, 32)>>>(x);
  swizzled<<<1, dim3(32, 32)>>>(x);
  odd_stride_and_widths<<<kGrid, kBlock>>>(x);
  own_counters<<<kGrid, kBlock>>>(x, sums);
  private_bins<<<kGrid, kBlock>>>(keys, bins);
  one_per_block<<<kGrid, kBlock>>>(keys, bins);
  return cudaDeviceSynchronize();
}
