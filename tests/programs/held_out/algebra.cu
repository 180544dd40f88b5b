// Dense algebra: small factorisations, attention scores, a tf32 product, a filter, a rank-one update and a lattice.
#include <mma.h>

#include "harness.cuh"

// One 32x32 matrix a block, without pivoting.
__global__ void batched_lu(float* matrices) {
  __shared__ float a[32][33];
  float* matrix = matrices + blockIdx.x * 1024;
  int column = threadIdx.x;
  for (int row = threadIdx.y; row < 32; row += blockDim.y)
    a[row][column] = matrix[row * 32 + column] + 32 * (row == column);
  for (int k = 0; k < 31; ++k) {
    __syncthreads();
    for (int row = k + 1 + threadIdx.y; row < 32 && column > k; row += blockDim.y)
      a[row][column] -= a[row][k] / a[k][k] * a[k][column];
  }
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += blockDim.y) matrix[row * 32 + column] = a[row][column];
}

constexpr int kHead = 32;

// One query a thread; keys pass through shared memory.
__global__ void attention_sums(const float* queries, const float* keys, float* sums, int length) {
  __shared__ float tile[32][kHead];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float query[kHead], sum = 0;
  for (int d = 0; d < kHead; ++d) query[d] = queries[i * kHead + d];
  for (int first = 0; first < length; first += 32) {
    __syncthreads();
    for (int e = threadIdx.x; e < 32 * kHead; e += blockDim.x) tile[e / kHead][e % kHead] = keys[first * kHead + e];
    __syncthreads();
    for (int key = 0; key < 32; ++key) {
      float score = 0;
      for (int d = 0; d < kHead; ++d) score += query[d] * tile[key][d];
      sum += __expf(0.17f * score);
    }
  }
  sums[i] = sum;
}

// One 16x16 tile a warp.
__global__ void tf32_product(const float* a, const float* b, float* c, int n) {
  using namespace nvcuda::wmma;
  int row = blockIdx.y * 16, column = (blockIdx.x * blockDim.y + threadIdx.y) * 16;
  fragment<accumulator, 16, 16, 8, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 8) {
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> left;
    fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> right;
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + k * n + column, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}

__global__ void autocorrelation(const float* signal, float* out, int window) {
  int lag = threadIdx.x, start = blockIdx.x * window;
  float sum = 0;
  for (int t = 0; t < window; ++t) sum += signal[start + t] * signal[start + t + lag];
  out[blockIdx.x * blockDim.x + lag] = sum;
}

__global__ void rank_one_update(float4* matrix, const float* left, const float4* right) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  float4& cell = matrix[blockIdx.y * gridDim.x * blockDim.x + column];
  float scale = left[blockIdx.y];
  float4 along = right[column];
  cell = {cell.x + scale * along.x, cell.y + scale * along.y, cell.z + scale * along.z, cell.w + scale * along.w};
}

// One option a block, on a binomial lattice with as many steps as threads.
__global__ void binomial_option(const float* strikes, float* prices) {
  __shared__ float values[2][257];
  int node = threadIdx.x, side = 0;
  values[0][node] = fmaxf(expf(0.01f * (2 * node - 255)) - strikes[blockIdx.x], 0);
  for (int step = 255; step > 0; --step, side ^= 1) {
    __syncthreads();
    if (node < step) values[side ^ 1][node] = 0.499f * values[side][node] + 0.5f * values[side][node + 1];
  }
  if (node == 0) prices[blockIdx.x] = values[side][0];
}

int main() {
  const int n = 8 << 20;
  float* a = to_device(random_values<float>(n, -1, 1, 1));
  float* b = to_device(random_values<float>(n / 8, -1, 1, 2));
  float* out = device_zeros<float>(n / 8);
  attention_sums<<<192, 128>>>(a, b, out, 256);
  print_close("attention_sums", out, 192 * 128);

  tf32_product<<<dim3(640 / 64, 640 / 16), dim3(32, 4)>>>(a, b, out, 640);
  print_close("tf32_product", out, 640 * 640);

  autocorrelation<<<1500, 96>>>(a, out, 400);
  print_close("autocorrelation", out, 1500 * 96);

  binomial_option<<<500, 256>>>(b, out);
  print_close("binomial_option", out, 500);

  batched_lu<<<1200, dim3(32, 4)>>>(a);
  print_close("batched_lu", a, 1200 * 1024);

  rank_one_update<<<dim3(4, 2048), 256>>>(reinterpret_cast<float4*>(a), b, reinterpret_cast<float4*>(b));
  print_close("rank_one_update", a, n);
}
