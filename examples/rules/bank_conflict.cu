// check: profile bank-conflict
// A column of a 32 x 32 tile lies in one bank. One more float in each row spreads it over all 32.
#include "example.cuh"

__global__ void transpose_square_tile(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + x] = tile[x][y];  // expect: bank-conflict
}

__global__ void transpose_padded_tile(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + x] = tile[x][y];
}

int main() {
  const int n = 2048;
  float *in = device_array<float>(n * n), *out = device_array<float>(n * n);
  transpose_square_tile<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
  transpose_padded_tile<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
  return print_status();
}
