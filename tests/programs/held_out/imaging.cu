// Image processing: a median filter, a bilateral filter, an 8x8 cosine transform, unfolding and block matching.
#include "harness.cuh"

constexpr int kWidth = 1280, kHeight = 720;

__device__ int pixel(const unsigned char* image, int x, int y) {
  return image[min(max(y, 0), kHeight - 1) * kWidth + min(max(x, 0), kWidth - 1)];
}

__global__ void median_3x3(const unsigned char* in, unsigned char* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int window[9];
  for (int i = 0; i < 9; ++i) window[i] = pixel(in, x + i % 3 - 1, y + i / 3 - 1);
#pragma unroll
  for (int i = 0; i < 5; ++i)
#pragma unroll
    for (int j = i + 1; j < 9; ++j) {
      int low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  out[y * kWidth + x] = window[4];
}

__global__ void bilateral(const unsigned char* in, float* out, int radius) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float centre = pixel(in, x, y), sum = 0, weights = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx) {
      float value = pixel(in, x + dx, y + dy);
      float weight = __expf(-0.1f * (dx * dx + dy * dy) - 1e-3f * (value - centre) * (value - centre));
      sum += weight * value;
      weights += weight;
    }
  out[y * kWidth + x] = sum / weights;
}

__global__ void cosine_8x8(const unsigned char* in, const float* basis, float* out) {
  __shared__ float tile[8][8], rows[8][8];
  int x = threadIdx.x, y = threadIdx.y, index = (blockIdx.y * 8 + y) * kWidth + blockIdx.x * 8 + x;
  tile[y][x] = in[index];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += tile[y][k] * basis[x * 8 + k];
  rows[y][x] = sum;
  __syncthreads();
  sum = 0;
  for (int k = 0; k < 8; ++k) sum += rows[k][x] * basis[y * 8 + k];
  out[index] = sum;
}

__global__ void unfold_3x3(const unsigned char* in, float* columns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 9; ++k) columns[k * kWidth * kHeight + i] = pixel(in, i % kWidth + k % 3, i / kWidth + k / 3);
}

// One block a 16x16 tile, and one thread a displacement.
__global__ void match_blocks(const unsigned char* before, const unsigned char* after, unsigned* best) {
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  unsigned difference = 0;
  for (int y = top; y < top + 16; ++y)
    for (int x = left; x < left + 16; ++x)
      difference += abs(after[y * kWidth + x] - pixel(before, x + threadIdx.x - 4, y + threadIdx.y - 4));
  atomicMax(&best[blockIdx.y * gridDim.x + blockIdx.x], ~(difference << 6 | threadIdx.y * 8 + threadIdx.x));
}

int main() {
  const int n = kWidth * kHeight;
  unsigned char* image = to_device(random_values<unsigned char>(n, 0, 256, 1));
  unsigned char* smooth = device_zeros<unsigned char>(n);
  median_3x3<<<dim3(kWidth / 32, kHeight / 4), dim3(32, 4)>>>(image, smooth);
  print_exact("median_3x3", smooth, n);

  float* out = device_zeros<float>(9 * n);
  bilateral<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(image, out, 2);
  print_close("bilateral", out, n);

  cosine_8x8<<<dim3(kWidth / 8, kHeight / 8), dim3(8, 8)>>>(image, to_device(random_values<float>(64, -1, 1, 2)), out);
  print_exact("cosine_8x8", out, n);

  unfold_3x3<<<n / 512, 512>>>(image, out);
  print_exact("unfold_3x3", out, 9 * n);

  unsigned* best = device_zeros<unsigned>(n / 256);
  match_blocks<<<dim3(kWidth / 16, kHeight / 16), dim3(8, 8)>>>(image, smooth, best);
  print_exact("match_blocks", best, n / 256);
}
