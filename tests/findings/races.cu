// check: profile shared-race
#include <cuda_awbarrier_primitives.h>

#include "common.cuh"

__global__ void read_too_early(float* x) {
  __shared__ float tile[kBlock];
  tile[threadIdx.x] = x[THREAD];
  x[THREAD] = tile[threadIdx.x ^ 64];  // expect: shared-race
}
__global__ void overwritten_next_trip(float* x, int trips) {
  __shared__ float tile[kBlock];
  float v = x[THREAD];
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    tile[threadIdx.x] = v;
    __syncthreads();
    v += tile[(threadIdx.x + 32) % kBlock];  // expect: shared-race
  }
  x[THREAD] = v;
}
__global__ void lanes_assumed_in_step(float* x) {
  __shared__ volatile float tile[kBlock];
  tile[threadIdx.x] = x[THREAD];
  x[THREAD] = tile[threadIdx.x ^ 1];  // expect: shared-race
}
__global__ void cleared_too_late(float* x) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  atomicMax(&total, x[THREAD]);  // expect: shared-race
  __syncthreads();
  x[THREAD] = total;
}
__global__ void read_before_the_wait(float* x) {
  __shared__ float tile[kBlock];
  __shared__ __mbarrier_t filled;
  if (threadIdx.x == 0) __mbarrier_init(&filled, kBlock);
  __syncthreads();
  tile[threadIdx.x] = x[THREAD];
  __mbarrier_token_t token = __mbarrier_arrive(&filled);
  x[THREAD] = tile[threadIdx.x ^ 64];  // expect: shared-race
  while (!__mbarrier_test_wait(&filled, token)) continue;
  x[THREAD] += tile[threadIdx.x ^ 128];
}

__global__ void both_barriers(float* x, int trips) {
  __shared__ float tile[kBlock];
  float v = x[THREAD];
  for (int trip = 0; trip < trips; ++trip) {
    tile[threadIdx.x] = v;
    __syncthreads();
    v += tile[(threadIdx.x + 32) % kBlock] + tile[0];
    __syncthreads();
  }
  x[THREAD] = v;
}
__global__ void warp_barrier(float* x) {
  __shared__ float tile[kBlock];
  tile[threadIdx.x] = x[THREAD];
  __syncwarp();
  float v = tile[threadIdx.x ^ 1];
  __syncwarp();
  if (v > 1.5f) tile[threadIdx.x] = sinf(v);
  __syncwarp();
  x[THREAD] = tile[threadIdx.x ^ 2];
}
__global__ void neighbouring_bytes(float* x) {
  __shared__ volatile char flags[kBlock];
  flags[threadIdx.x] = x[THREAD];
  x[THREAD] = flags[threadIdx.x];
}
__global__ void atomics_and_a_flag(float* x) {
  __shared__ int total, found;
  if (threadIdx.x == 0) total = found = 0;
  __syncthreads();
  atomicAdd(&total, x[THREAD]);
  if (x[THREAD] > 1) found = 1;
  __syncthreads();
  x[THREAD] = total + found;
}
__global__ void writer_exits_early(float* x) {
  __shared__ float tile[kBlock];
  tile[threadIdx.x] = x[THREAD];
  if (threadIdx.x >= 128) return;
  __syncthreads();
  x[THREAD] = tile[threadIdx.x + 128];
}

int main() {
  float* x = values<float>(2 * kBlock, 1, 4);
  both_barriers<<<2, kBlock>>>(x, 3);
  warp_barrier<<<2, kBlock>>>(values<float>(2 * kBlock, 1, 4));
  neighbouring_bytes<<<2, kBlock>>>(x);
  atomics_and_a_flag<<<2, kBlock>>>(x);
  writer_exits_early<<<2, kBlock>>>(x);
  read_too_early<<<2, kBlock>>>(x);
  overwritten_next_trip<<<2, kBlock>>>(x, 3);
  lanes_assumed_in_step<<<2, kBlock>>>(x);
  read_before_the_wait<<<2, kBlock>>>(x);
  cleared_too_late<<<2, kBlock>>>(x);
  return cudaDeviceSynchronize();
}
