// check: profile double-promotion slow-division local-memory divergence
#include "common.cuh"

__global__ void literals(float* x, float* y) {
  float v = x[THREAD];
  x[THREAD] = v * 0.3;  // expect: double-promotion
  y[THREAD] = v + 0.7;  // expect: double-promotion
}
__global__ void compared(float* x) {
  if (x[THREAD] > 0.1) x[THREAD] = 1;  // expect: double-promotion
}
__global__ void powered(float* x) {
  x[THREAD] = pow(x[THREAD], 2.5);  // expect: double-promotion
}
__global__ void wave(float* x) {
  x[THREAD] = sin(3.14159 * x[THREAD]);  // expect: double-promotion
}
__global__ void float_sum(float* x, int steps) {
  float sum = 0;
  for (int step = 0; step < steps; ++step) {
    sum += 0.1 * x[step];  // expect: double-promotion
  }
  x[kCount + THREAD] = sum;
}
__global__ void from_index(float* x) {
  x[THREAD] = THREAD * 0.001;  // expect: double-promotion
}
__global__ void two_lines(float* x) {
  x[THREAD] = 0.3 * x[THREAD] +
              0.7f * x[kCount + THREAD];  // expect: double-promotion
}
__global__ void thirds(float* x) {
  x[THREAD] = x[THREAD] / 3.0f;  // expect: slow-division
}
__global__ void hashed(unsigned* x, unsigned prime, int steps) {
  unsigned hash = x[THREAD];
  for (int step = 0; step < steps; ++step) {
    hash = (hash * 31 + step) % prime;  // expect: slow-division
  }
  x[THREAD] = hash;
}
__global__ void halved(double* x, double divisor) {
  x[THREAD] /= divisor;  // expect: slow-division
}
__global__ void row_and_column(int* x, int width) {
  int row = THREAD / width;  // expect: slow-division
  x[THREAD] = row;
}
__global__ void wrapped(int* x, int period) {
  x[THREAD] %= period;  // expect: slow-division
}
__global__ void wide_quotient(long long* x, long long divisor) {
  x[THREAD] /= divisor;  // expect: slow-division
}
__global__ void scaled(float* x, float total) {
  x[THREAD] /= total;  // expect: slow-division
}
__global__ void table(const int* index, float* x, int count) {
  float powers[64], power = 1;
  for (int k = 0; k < count; ++k) powers[k] = power *= x[THREAD];  // expect: local-memory
  x[THREAD] = powers[index[THREAD]];                            // expect: local-memory
}
__global__ void odd_and_even(float* x, int steps) {
  float v = x[THREAD];
  if (threadIdx.x % 2 == 0) {  // expect: divergence
    for (int step = 0; step < steps; ++step) v = v * 0.5f + 1;
  } else {
    for (int step = 0; step < steps; ++step) v = v * v - 1;
  }
  x[THREAD] = v;
}
__global__ void uneven_trips(const int* trips, float* x) {
  float v = x[THREAD];
  int count = trips[THREAD];
  for (int step = 0; step < 4 * count; ++step) {  // expect: divergence
    v = v * 0.5f + 1;
  }
  x[THREAD] = v;
}
__global__ void most_leave(const int* keep, float* x, int steps) {
  if (keep[THREAD] % 4 != 0) return;  // expect: divergence
  float v = x[THREAD];
  for (int step = 0; step < steps; ++step) v = v * 0.5f + 1;
  x[THREAD] = v;
}
__global__ void four_ways(const int* way, float* x) {
  float v = x[THREAD];
  switch (way[THREAD] % 4) {  // expect: divergence
    case 0: v = expf(v) * logf(v); break;
    case 1: v = cospif(v); break;
    case 2: v = erff(v); break;
    default: v = atanf(v);
  }
  x[THREAD] = v;
}

__global__ void exact_literal(float* x) { x[THREAD] = x[THREAD] * 0.5f + 0.1f; }
__global__ void all_double(double* x) { x[THREAD] = x[THREAD] * 0.97 + 0.1; }
__global__ void mixed_inputs(const double* weights, float* x) { x[THREAD] = x[THREAD] * weights[THREAD]; }
__global__ void double_sum(float* x, int steps) {
  double sum = 0;
  for (int step = 0; step < steps; ++step) sum += x[step];
  x[kCount + THREAD] = sum * 0.1;
}
__global__ void cast_on_purpose(float* x) { x[THREAD] = (double)x[THREAD] * x[THREAD] - 1; }
__global__ void named_double(float* x) {
  double wide = x[THREAD];
  x[THREAD] = wide * wide - 0.1;
}
__global__ void printed(const float* x) {
  if (THREAD == 0) printf("%.0f\n", x[0]);
}
__global__ void constant_divisors(int* x) { x[THREAD] = x[THREAD] / 10 + x[THREAD] % 7 + THREAD / 32; }
__global__ void fast_quotient(float* x, float total) { x[THREAD] = __fdividef(x[THREAD], total) + x[THREAD] / 4; }
__global__ void unrolled_array(float* x) {
  float powers[8], power = 1, sum = 0;
  for (int k = 0; k < 8; ++k) powers[k] = power *= x[THREAD];
  for (int k = 0; k < 8; ++k) sum = sum * 0.5f + powers[7 - k];
  x[THREAD] = sum;
}
__global__ void by_warp(float* x, int steps, int n) {
  if (THREAD >= n) return;
  float v = x[THREAD];
  if (threadIdx.x / 32 % 2 == 0) {
    for (int step = 0; step < steps; ++step) v = v * 0.5f + 1;
  } else {
    for (int step = 0; step < steps; ++step) v = v * v - 1;
  }
  x[THREAD] = v;
}
__global__ void library_branches(float* x) {
  x[THREAD] = j0f(5 * x[THREAD]);
}
__global__ void counted_if(const float* x, int* count) {
  if (x[THREAD] > 2) atomicAdd(count, 1);
}
__global__ void selected(float* x) { x[THREAD] = threadIdx.x % 2 ? x[THREAD] + 1 : x[THREAD] * 2; }
__global__ void leader_writes(const float* x, float* sums) {
  float sum = x[THREAD];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
  if (threadIdx.x % 32 == 0) sums[THREAD / 32] = sum;
}

int main() {
  auto floats = [] { return values<float>(2 * kCount, 1, 4); };
  int* small = values<int>(kCount, 0, 32);
  literals<<<kGrid, kBlock>>>(floats(), floats());
  compared<<<kGrid, kBlock>>>(floats());
  powered<<<kGrid, kBlock>>>(floats());
  wave<<<kGrid, kBlock>>>(floats());
  float_sum<<<kGrid, kBlock>>>(floats(), 19);
  row_and_column<<<kGrid, kBlock>>>(values<int>(kCount), 100);
  wrapped<<<kGrid, kBlock>>>(values<int>(kCount, 0, 1000), 7);
  wide_quotient<<<kGrid, kBlock>>>(values<long long>(kCount, 0, 1000), 1LL << 40);
  scaled<<<kGrid, kBlock>>>(floats(), 3);
  table<<<kGrid, kBlock>>>(small, floats(), 32);
  from_index<<<kGrid, kBlock>>>(floats());
  two_lines<<<kGrid, kBlock>>>(floats());
  thirds<<<kGrid, kBlock>>>(floats());
  hashed<<<kGrid, kBlock>>>(values<unsigned>(kCount), 1009, 9);
  halved<<<kGrid, kBlock>>>(values<double>(kCount), 3);
  named_double<<<kGrid, kBlock>>>(floats());
  odd_and_even<<<kGrid, kBlock>>>(floats(), 64);
  uneven_trips<<<kGrid, kBlock>>>(small, floats());
  most_leave<<<kGrid, kBlock>>>(small, floats(), 64);
  four_ways<<<kGrid, kBlock>>>(small, floats());
  exact_literal<<<kGrid, kBlock>>>(floats());
  all_double<<<kGrid, kBlock>>>(values<double>(kCount));
  mixed_inputs<<<kGrid, kBlock>>>(values<double>(kCount), floats());
  double_sum<<<kGrid, kBlock>>>(floats(), 19);
  cast_on_purpose<<<kGrid, kBlock>>>(floats());
  printed<<<1, 32>>>(floats());
  constant_divisors<<<kGrid, kBlock>>>(values<int>(kCount, 0, 1000));
  fast_quotient<<<kGrid, kBlock>>>(floats(), 3);
  unrolled_array<<<kGrid, kBlock>>>(floats());
  by_warp<<<kGrid, kBlock>>>(floats(), 64, kCount - 45);
  library_branches<<<kGrid, kBlock>>>(floats());
  counted_if<<<kGrid, kBlock>>>(floats(), values<int>(1));
  selected<<<kGrid, kBlock>>>(floats());
  leader_writes<<<kGrid, kBlock>>>(floats(), floats());
  return cudaDeviceSynchronize();
}
