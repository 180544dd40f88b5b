// A quantised product two ways: dp4a from padded tiles, and integer tensor cores fed by cp.async with ragged edges.
#include <cuda_pipeline.h>
#include <mma.h>

#include "harness.cuh"

constexpr int kDepth = 512;

__global__ void with_dp4a(const int* a, const int* b, signed char* out, int n) {
  __shared__ int rows[16][17], columns[16][17];
  int sum = 0;
  for (int k = 0; k < kDepth / 4; k += 16) {
    rows[threadIdx.y][threadIdx.x] = a[(blockIdx.y * 16 + threadIdx.y) * kDepth / 4 + k + threadIdx.x];
    columns[threadIdx.y][threadIdx.x] = b[(blockIdx.x * 16 + threadIdx.y) * kDepth / 4 + k + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 16; ++j) sum = __dp4a(rows[threadIdx.y][j], columns[threadIdx.x][j], sum);
    __syncthreads();
  }
  out[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = max(-128, min(127, sum >> 11));
}

__global__ void with_tensor_cores(const signed char* a, const signed char* b, int* out, int n, int valid_rows) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) signed char tiles[2][32][80];
  const int warp = threadIdx.x / 32, row = threadIdx.x / 4, column = threadIdx.x % 4 * 16;
  fragment<accumulator, 16, 16, 16, int> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < kDepth; k += 64) {
    if (blockIdx.y * 32 + row < valid_rows)
      __pipeline_memcpy_async(&tiles[0][row][column], a + (blockIdx.y * 32 + row) * kDepth + k + column, 16);
    else
      *reinterpret_cast<int4*>(&tiles[0][row][column]) = {};
    __pipeline_memcpy_async(&tiles[1][row][column], b + (blockIdx.x * 32 + row) * kDepth + k + column, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int j = 0; j < 64; j += 16) {
      fragment<matrix_a, 16, 16, 16, signed char, row_major> left;
      fragment<matrix_b, 16, 16, 16, signed char, col_major> right;
      load_matrix_sync(left, &tiles[0][warp / 2 * 16][j], 80);
      load_matrix_sync(right, &tiles[1][warp % 2 * 16][j], 80);
      mma_sync(sum, left, right, sum);
    }
    __syncthreads();
  }
  store_matrix_sync(out + (blockIdx.y * 32 + warp / 2 * 16) * n + blockIdx.x * 32 + warp % 2 * 16, sum, n,
                    mem_row_major);
}

int main() {
  const int n = 512;
  signed char *a = to_device(random_values<signed char>(n * kDepth, -127, 127, 1)),
              *b = to_device(random_values<signed char>(n * kDepth, -127, 127, 2));
  auto* narrow = device_zeros<signed char>(n * n);
  with_dp4a<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(reinterpret_cast<int*>(a), reinterpret_cast<int*>(b), narrow, n);
  print_exact("with_dp4a", narrow, n * n);
  int* wide = device_zeros<int>(n * n);
  with_tensor_cores<<<dim3(n / 32, n / 32), 128>>>(a, b, wide, n, 499);
  print_exact("with_tensor_cores", wide, n * n);
}
