// Fusing changes results here only as any rounding does, or the author asked for it.
#include "harness.cuh"

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void saxpy(float a, const float* x, float* y) { y[INDEX] = a * x[INDEX] + y[INDEX]; }

__global__ void dot_with_relu(const float* matrix, const float* x, float* out, int rows, int columns) {
  float sum = 0;
  for (int k = 0; k < columns; ++k) sum += matrix[k * rows + INDEX] * x[k];
  out[INDEX] = sum > 0 ? sum : 0;
}

__global__ void determinant(const float* m, float* out) {
  m += 9 * INDEX;
  out[INDEX] =
      m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) + m[2] * (m[3] * m[7] - m[4] * m[6]);
}

__global__ void horner(const float* x, float* out) {
  float t = x[INDEX];
  out[INDEX] = ((0.3f * t - 1.1f) * t + 0.2f) * t + 0.4f;
}

// The polynomial's middle step cancels, and so does the difference of the two tails, but not because of it.
__device__ float tail(float d) {
  float k = 1 / (1 + 0.2316419f * fabsf(d));
  return k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212560f + k * 1.3302744f))));
}
__global__ void tails(const float* x, float* out) {
  out[INDEX] = __fsub_rn(tail(12 + x[INDEX]), tail(12.5f + x[INDEX]));
}

__global__ void routines(const float* x, float* out) {
  float t = 20 * x[INDEX];
  out[INDEX] = expf(t) + logf(fabsf(t)) + sinf(t) + powf(fabsf(t), 1.3f) / erff(t) + tanhf(t);
}

__global__ void softmax_weight(const float* x, float scale, float maximum, float* out) {
  out[INDEX] = expf(x[INDEX] * scale - maximum);
}

__global__ void newton(const float* x, float* out) {
  float a = 1.5f + 0.4f * x[INDEX], r = 0.6f;
  for (int step = 0; step < 8; ++step) {
    float residual = 1 - a * r;
    r = r + r * residual;
  }
  out[INDEX] = r;
}

__global__ void rounding_error(const float* x, float* out) {
  float a = x[INDEX];
  out[INDEX] = fmaf(a, a, -__fmul_rn(a, a));
}

__global__ void block_dot(const float* x, const float* y, float* total) {
  __shared__ float sums[8];
  float sum = x[2 * INDEX] * y[2 * INDEX] + x[2 * INDEX + 1] * y[2 * INDEX + 1];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(total, sums[threadIdx.x]);
}

__global__ void compact(const float* x, float* out, int* count) {
  float value = 3 * x[INDEX] + 0.1f;
  if (value > 1) out[atomicAdd(count, 1)] = value;
}

int main() {
  const int n = 8192, blocks = n / 256;
  float *x = to_device(random_values<float>(64 * n, -1, 1, 1)), *y = to_device(random_values<float>(2 * n, -1, 1, 2));
  float* out = device_zeros<float>(n);
  saxpy<<<blocks, 256>>>(1.3f, x, y);
  dot_with_relu<<<blocks, 256>>>(x, y, out, n, 64);
  determinant<<<blocks, 256>>>(x, out);
  horner<<<blocks, 256>>>(x, out);
  tails<<<blocks, 256>>>(x, out);
  routines<<<blocks, 256>>>(x, out);
  softmax_weight<<<blocks, 256>>>(x, 11.3f, 11.3f, out);
  newton<<<blocks, 256>>>(x, out);
  rounding_error<<<blocks, 256>>>(x, out);
  block_dot<<<blocks, 256>>>(x, y, device_zeros<float>(1));
  compact<<<blocks, 256>>>(x, out, device_zeros<int>(1));
  print_exact("y", y, n);
}
