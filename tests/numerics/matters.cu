// Fusing changes something that matters on each marked line, and on no other.
#include <cuda_fp16.h>

#include "harness.cuh"

__global__ void square_plus(float a, float b, float* out) {
  *out = a * a + b;  // expect: by more than 2 ulps
}

__global__ void root_of_difference(const float* p, const float* q, const float* same_p, const float* same_q,
                                   float* out) {
  int i = threadIdx.x;
  float difference = p[i] * q[i] - same_p[i] * same_q[i];  // expect: makes a NaN
  out[i] = sqrtf(difference);
}

__global__ void cross_with_itself(const double* u, const double* v, double* out) {
  int i = 2 * threadIdx.x;
  out[threadIdx.x] = u[i] * v[i + 1] - u[i + 1] * v[i];  // expect: loses an exact zero
}

__global__ void orientation(const float2* a, const float2* b, int* side) {
  int i = threadIdx.x;
  float area = a[i].x * b[i].y - a[i].y * b[i].x;  // expect: 256 of 256
  side[i] = (area > 0) - (area < 0);
}

__global__ void count_above(const float* x, const float* limits, float scale, int* count) {
  float excess = x[threadIdx.x] * scale - limits[threadIdx.x];  // expect: branch
  if (excess > 0) atomicAdd(count, 1);
}

__global__ void deviation(const float* x, int count, float* out) {
  float sum = 0, squares = 0;
  for (int k = 0; k < count; ++k) {
    float value = x[threadIdx.x] + (k == count ? 1 : 0);
    sum += value;
    squares += value * value;
  }
  float mean = sum / count;
  float variance = squares / count - mean * mean;  // expect: NaN
  out[threadIdx.x] = sqrtf(variance);
}

__global__ void softmax_weight(const float* scores, const float* maximum, float scale, float* out) {
  float exponent = scores[threadIdx.x] * scale - *maximum;  // expect: makes a NaN or infinity
  out[threadIdx.x] = expf(exponent);
}

__global__ void times_conjugate(const float2* z, const float2* w, float2* out) {
  float2 a = z[threadIdx.x], b = w[threadIdx.x];
  float real = a.x * b.x + a.y * b.y;
  float imaginary = a.y * b.x - a.x * b.y;  // expect: loses an exact zero
  out[threadIdx.x] = {real, imaginary};
}

__global__ void beside_fmaf(const float* p, const float* q, const float* products, float* out) {
  int i = threadIdx.x;
  out[i] = fmaf(p[i], p[i], q[i]) * (p[i] * q[i] - products[i]);  // expect: loses an exact zero
}

__global__ void half_residual(const __half* x, const __half* squares, __half* out) {
  out[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x] - squares[threadIdx.x];  // expect: loses an exact zero
}

__global__ void magnified(const float* p, const float* q, const float* products, float* out) {
  float sum = p[threadIdx.x] * q[threadIdx.x] + 0.3f;  // expect: by more than 2 ulps
  out[threadIdx.x] = sum - products[threadIdx.x] - 0.299f;
}

// Two rows are equal.
__global__ void singular(const float* u, const float* v, const float* w, float* out) {
  int i = threadIdx.x;
  float a = u[i], b = u[i + 1], c = u[i + 2], d = v[i], e = v[i + 1], f = v[i + 2], g = w[i], h = w[i + 1],
        k = w[i + 2];
  out[i] = a * e * k + b * f * g + c * d * h - c * e * g - b * d * k - a * f * h;  // expect: stored values
}

// Only a block that is not followed in higher precision has the equal products.
__global__ void one_in_millions(float p, float q, int chosen, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float square = i == chosen ? __fmul_rn(p, q) : 0;
  float difference = p * q - square;  // expect: makes a NaN
  out[i] = sqrtf(fminf(difference, square - __fmul_rn(p, q) - difference + (i == chosen ? 0 : 10)));
}

// It reads what it writes, so it comes out right only if each run is undone.
__global__ void in_place(float* x, const float* squares) {
  x[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x] - squares[threadIdx.x];  // expect: loses an exact zero
}

__global__ void waived(const float* x, const float* squares, float* out) {
  out[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x] - squares[threadIdx.x];  // lanewise: ignore fma-contraction
}

int main() {
  const int n = 256;
  const std::vector<float> p = random_values<float>(2 * n, 1, 2, 1), q = random_values<float>(2 * n, 1, 2, 2);
  std::vector<float> products, squares, scaled;
  std::vector<__half> halves, half_squares;
  for (int i = 0; i < n; ++i) {
    products.push_back(p[i] * q[i]);
    squares.push_back(p[i] * p[i]);
    scaled.push_back(p[i] * 0.1f);
    halves.push_back(p[i]);
    half_squares.push_back(float(halves[i]) * float(halves[i]));
  }
  float *ps = to_device(p), *qs = to_device(q), *out = device_zeros<float>(2 * n);
  const auto* pairs = reinterpret_cast<const float2*>(ps);
  const double* doubles = to_device(random_values<double>(2 * n, 1, 2.1, 3));
  const float score = 133120.0f * 133120.0f * 64, scale = 0.125f * 1.44269504f;

  square_plus<<<1, 1>>>(1.999999f, -4.0f, out);
  root_of_difference<<<1, n>>>(ps, qs, ps, qs, out);
  cross_with_itself<<<1, n>>>(doubles, doubles, device_zeros<double>(n));
  orientation<<<1, n>>>(pairs, pairs, device_zeros<int>(n));
  count_above<<<1, n>>>(ps, to_device(scaled), 0.1f, device_zeros<int>(1));
  deviation<<<1, n>>>(ps, 16, out);
  softmax_weight<<<1, 32>>>(to_device(std::vector<float>(32, score)), to_device(std::vector{score * scale}), scale,
                            out);
  times_conjugate<<<1, n>>>(pairs, pairs, reinterpret_cast<float2*>(out));
  beside_fmaf<<<1, n>>>(ps, qs, to_device(products), out);
  half_residual<<<1, n>>>(to_device(halves), to_device(half_squares), device_zeros<__half>(n));
  magnified<<<1, n>>>(ps, qs, to_device(products), out);
  singular<<<1, n>>>(ps, qs, ps, out);
  one_in_millions<<<1 << 14, n>>>(p[0], q[0], n + 1, device_zeros<float>(n << 14));
  waived<<<1, n>>>(ps, to_device(squares), out);
  in_place<<<1, n>>>(ps, to_device(squares));
  print_exact("in_place", ps, n);
}
