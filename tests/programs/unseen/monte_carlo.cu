// Option paths from cuRAND's device generators, summed by cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <curand_kernel.h>

#include "harness.cuh"

namespace cg = cooperative_groups;

__global__ void barrier_option(float* sums, int steps) {
  curandStatePhilox4_32_10_t state;
  curand_init(7, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
  float price = 100;
  for (int step = 0; step < steps && price < 115; ++step) price *= __expf(0.03f * curand_normal(&state));
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const float sum = cg::reduce(tile, price < 115 ? fmaxf(price - 95, 0) : 0, cg::plus<float>());
  if (tile.thread_rank() == 0) sums[(blockIdx.x * blockDim.x + threadIdx.x) / 16] = sum;
}

__global__ void rejection_gamma(double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  curandStateXORWOW_t state;
  curand_init(i, 0, 0, &state);
  for (;;) {
    const double z = curand_normal_double(&state), v = (1 + z / 4) * (1 + z / 4) * (1 + z / 4);
    if (v > 0 && log(curand_uniform_double(&state)) < z * z / 2 + 16 / 9.0 * (1 - v + log(v))) {
      out[i] = v + lgamma(v + 1);
      return;
    }
  }
}

int main() {
  const int n = 128 * 600;
  float* sums = device_zeros<float>(n / 16);
  barrier_option<<<600, 128>>>(sums, 30);
  print_exact("barrier_option", sums, n / 16);
  double* draws = device_zeros<double>(n);
  rejection_gamma<<<600, 128>>>(draws);
  print_exact("rejection_gamma", draws, n);
}
