// check: profile uncoalesced-access narrow-access
#include "common.cuh"

struct Point {
  float x, y, z;
};
struct Pair {
  float re, im;
};
struct alignas(16) Quad {
  double x, y, z, w;
};

__global__ void stride_two(const float* in, float* out) {
  out[THREAD] = in[2 * THREAD];  // expect: uncoalesced-access
}
__global__ void by_column(const float* in, float* out, int rows) {
  float value = in[THREAD];
  out[threadIdx.x * rows + blockIdx.x] = value;  // expect: uncoalesced-access
}
__global__ void shifted(const float* in, float* out, int shift) {
  out[THREAD] = in[THREAD + shift];  // expect: uncoalesced-access
}
__global__ void gathered(const float* in, const int* index, float* out) {
  int from = index[THREAD];
  out[THREAD] = in[from];  // expect: uncoalesced-access
}
__global__ void points(const Point* in, float* out) {
  Point p = in[THREAD];  // expect: uncoalesced-access
  out[THREAD] = p.x + p.y + p.z;
}
__global__ void quads(const Quad* in, double* out) {
  Quad q = in[THREAD];  // expect: uncoalesced-access
  out[THREAD] = q.x + q.y + q.z + q.w;
}
__global__ void thin_tiles(const float* in, float* out, int width) {
  out[blockIdx.x * 256 + threadIdx.y * 4 + threadIdx.x] =
      in[threadIdx.y * width + blockIdx.x * 4 + threadIdx.x];  // expect: uncoalesced-access
}
__global__ void through_library(const float* in, float* out) {
  out[THREAD] = __ldg(in + 8 * THREAD);  // expect: uncoalesced-access
}
__global__ void pairs(const Pair* in, float* out) {
  Pair p = in[THREAD];  // expect: narrow-access  // expect: uncoalesced-access
  out[THREAD] = p.re * p.im;
}
__global__ void four_bytes(const unsigned char* in, int* out) {
  const unsigned char* p = in + 4 * THREAD;
  out[THREAD] = p[0] + p[1] * p[2] + p[3];  // expect: narrow-access  // expect: uncoalesced-access
}
__global__ void odd_pairs(const float* in, float* out) {
  out[THREAD] = in[2 * THREAD + 1] * in[2 * THREAD + 2];  // expect: uncoalesced-access
}
__global__ void waived(const float* in, float* out) {
  // lanewise: ignore uncoalesced-access
  float first = in[3 * THREAD];
  out[2 * THREAD] = first;  // lanewise: ignore uncoalesced-access (the gaps are filled later)
}

__global__ void reversed(const float* in, float* out) { out[THREAD] = in[kCount - 1 - THREAD]; }
__global__ void permuted_in_warp(const float* in, float* out) { out[THREAD] = in[THREAD ^ 13]; }
__global__ void broadcast(const float* in, float* out) { out[THREAD] = in[0] * in[1] + in[2] * in[3] + in[THREAD / 64]; }
__global__ void shared_by_pairs(const float* in, float* out) { out[THREAD] = in[THREAD / 2]; }
__global__ void stencil(const float* in, float* out) { out[THREAD] = in[THREAD] + in[THREAD + 1] + in[THREAD + 2]; }
__global__ void window(const float* in, float* out, int taps) {
  float sum = 0;
#pragma unroll 1
  for (int tap = 0; tap < taps; ++tap) sum += in[THREAD + tap];
  out[THREAD] = sum;
}
__global__ void ragged_end(const char* in, char* out, int n) {
  if (THREAD < n) out[THREAD] = in[THREAD];
}
__global__ void some_lanes(const int* keep, float* out) {
  if (keep[THREAD] % 3 == 0) out[THREAD] = 1;
}
__global__ void one_per_warp(const float4* in, float* out) {
  float4 v = in[THREAD];
  if (threadIdx.x % 32 == 0) out[THREAD / 32] = v.x + v.y + v.z + v.w;
}
__global__ void two_rows(const float* in, float* out, int width) {
  int at = threadIdx.y * width + blockIdx.x * 16 + threadIdx.x;
  out[at] = in[at] + in[threadIdx.y * width];
}

int main() {
  float *in = values<float>(8 * kCount + 8), *out = values<float>(2 * kCount);
  stride_two<<<kGrid, kBlock>>>(in, out);
  by_column<<<kGrid, kBlock>>>(in, out, kGrid);
  shifted<<<kGrid, kBlock>>>(in, out, 1);
  gathered<<<kGrid, kBlock>>>(in, values<int>(kCount, 0, kCount), out);
  points<<<kGrid, kBlock>>>((Point*)in, out);
  quads<<<kGrid, kBlock>>>((Quad*)in, (double*)out);
  thin_tiles<<<kGrid, dim3(4, 64)>>>(in, out, 256);
  through_library<<<kGrid, kBlock>>>(in, out);
  pairs<<<kGrid, kBlock>>>((Pair*)in, out);
  four_bytes<<<kGrid, kBlock>>>((unsigned char*)in, (int*)out);
  odd_pairs<<<kGrid, kBlock>>>(in, out);
  waived<<<kGrid, kBlock>>>(in, out);
  reversed<<<kGrid, kBlock>>>(in, out);
  permuted_in_warp<<<kGrid, kBlock>>>(in, out);
  broadcast<<<kGrid, kBlock>>>(in, out);
  shared_by_pairs<<<kGrid, kBlock>>>(in, out);
  stencil<<<kGrid, kBlock>>>(in, out);
  window<<<kGrid, kBlock>>>(in, out, 9);
  ragged_end<<<kGrid, kBlock>>>((char*)in, (char*)out, kCount - 45);
  some_lanes<<<kGrid, kBlock>>>(values<int>(kCount, 0, kCount), out);
  one_per_warp<<<kGrid, kBlock>>>((float4*)in, out);
  two_rows<<<kGrid, dim3(16, 16)>>>(in, out, 1024);
  return cudaDeviceSynchronize();
}
