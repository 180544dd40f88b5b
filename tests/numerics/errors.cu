// Prints the worst error of each kernel in ulps, as the host measures it in long double.
#include <cmath>
#include <limits>

#include "harness.cuh"

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void plain(const float4* in, float* out) {
  float4 v = in[INDEX];
  out[INDEX] = v.x * v.y - v.z * v.w;
}

__global__ void kahan(const float4* in, float* out) {
  float4 v = in[INDEX];
  float w = __fmul_rn(v.z, v.w);
  out[INDEX] = fmaf(v.x, v.y, -w) + fmaf(-v.z, v.w, w);
}

// Errors pass through shared memory, a shuffle, a division and a square root.
__global__ void staged(const float* x, float* out) {
  __shared__ float squares[256];
  squares[threadIdx.x] = x[INDEX] * x[INDEX];
  __syncthreads();
  float other = squares[threadIdx.x ^ 32] * 1.1f;
  out[INDEX] = sqrtf(__shfl_xor_sync(~0u, other, 1) / (x[INDEX] + 0.3f));
}

__global__ void cubes(const double* x, double* out) { out[INDEX] = x[INDEX] * x[INDEX] * x[INDEX] + x[INDEX]; }

template <class T, class Precise>
void print_worst(const char* name, const T* out, int count, Precise precise) {
  const std::vector<T> values = to_host(out, count);
  long double worst = 0;
  for (int i = 0; i < count; ++i) {
    const long double exact = precise(i);
    if (exact != 0)
      worst = fmaxl(worst, fabsl(scalbnl(values[i] - exact, std::numeric_limits<T>::digits - 1 - ilogbl(exact))));
  }
  std::printf("%s %.3Lf\n", name, worst);
}

int main() {
  const int many = 1 << 20, few = 4096;
  std::vector<float> v = random_values<float>(4 * many, 1, 2, 1);
  for (int i = 0; i < 4 * many; i += 4) v[i + 3] = v[i] * v[i + 1] / v[i + 2] + (i % 1024) * 0x1p-23f;
  const std::vector<double> d = random_values<double>(few, 1, 2.1, 2);
  float *in = to_device(v), *out = device_zeros<float>(many);
  double* doubles = device_zeros<double>(few);
  using Long = long double;

  const auto difference = [&](int i) { return Long{v[4 * i]} * v[4 * i + 1] - Long{v[4 * i + 2]} * v[4 * i + 3]; };
  plain<<<many / 256, 256>>>(reinterpret_cast<float4*>(in), out);
  print_worst("plain", out, many, difference);
  kahan<<<many / 256, 256>>>(reinterpret_cast<float4*>(in), out);
  print_worst("kahan", out, many, difference);
  staged<<<few / 256, 256>>>(in, out);
  print_worst("staged", out, few,
              [&](int i) { return sqrtl(Long{v[i ^ 33]} * v[i ^ 33] * 1.1f / (Long{v[i]} + 0.3f)); });
  cubes<<<few / 256, 256>>>(to_device(d), doubles);
  print_worst("cubes", doubles, few, [&](int i) { return Long{d[i]} * d[i] * d[i] + d[i]; });
}
