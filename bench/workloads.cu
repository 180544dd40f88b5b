// One kind of work at a time: workloads NAME SCALE. Each takes time in proportion to its scale.
#include <cuda_fp16.h>
#include <mma.h>

#include <string>

#include "harness.cuh"

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void arithmetic(const unsigned* in, float* out) {
  float x = in[thread_number() % 4096], y = 1;
  for (int step = 0; step < 256; ++step) x = x * 0.5f + y, y = y * 0.25f + x;
  out[thread_number() % 4096] = x;
}

__global__ void divergent(const unsigned* in, float* out) {
  unsigned n = in[thread_number() % 4096] % 1000 + 1, steps = 0;
  for (; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n >> (__ffs(n) - 1);
  out[thread_number() % 4096] = steps;
}

__global__ void gathers(const unsigned* in, float* out) {
  unsigned at = thread_number();
  for (int step = 0; step < 64; ++step) at = in[(at + step) % (1 << 18)];
  out[thread_number() % 4096] = at;
}

__global__ void halves(const unsigned* in, float* out) {
  const __half2 factor = __float2half2_rn(in[thread_number() % 4096] * 1e-10f);
  __half2 x = factor;
  for (int step = 0; step < 256; ++step) x = __hfma2(x, factor, factor);
  out[thread_number() % 4096] = __low2float(x) + __high2float(x);
}

__global__ void special(const unsigned* in, float* out) {
  float x = in[thread_number() % 4096] * 1e-9f;
  for (int step = 0; step < 32; ++step) x = __sinf(x) + __expf(-x * x) + rsqrtf(x * x + 1);
  out[thread_number() % 4096] = x;
}

__global__ void tensor(const unsigned* in, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  for (int at = 0; at < 8; ++at) a.x[at] = b.x[7 - at] = in[threadIdx.x + at] * 1e-9f;
  fill_fragment(sum, 0);
  for (int step = 0; step < 16; ++step) mma_sync(sum, a, b, sum);
  store_matrix_sync(out, sum, 16, mem_row_major);
}

__global__ void atomics(const unsigned* in, float* out) {
  for (int step = 0; step < 32; ++step) atomicAdd(out + in[(thread_number() + 32 * step) % (1 << 18)] % 4096, 1.0f);
}

__global__ void tiny(const unsigned* in, float* out) { out[threadIdx.x] += in[threadIdx.x]; }

// The same as peers/sgemm.cl.
__global__ void sgemm(const float* a, const float* b, float* c, int n) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    tile_a[y][x] = a[row * n + k + x];
    tile_b[y][x] = b[(k + y) * n + column];
    __syncthreads();
    for (int j = 0; j < 16; ++j) sum += tile_a[y][j] * tile_b[j][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const int scale = std::atoi(argv[2]);
  const unsigned* in = to_device(random_values<unsigned>(1 << 18, 0, 4e9, 1));
  float* out = device_zeros<float>(3 << 16);
  const std::pair<const char*, void (*)(const unsigned*, float*)> kernels[] = {
      {"arithmetic", arithmetic}, {"divergent", divergent}, {"gathers", gathers}, {"halves", halves},
      {"special", special},       {"tensor", tensor},       {"atomics", atomics}};
  for (const auto& [own, kernel] : kernels)
    if (name == own) kernel<<<100 * scale, 256>>>(in, out);
  for (int launch = 0; name == "tiny" && launch < 1000 * scale; ++launch) tiny<<<1, 32>>>(in, out);
  if (name == "sgemm") sgemm<<<dim3(16, 16), dim3(16, 16)>>>(out, out + (1 << 16), out + (2 << 16), 256);
  CHECK(cudaDeviceSynchronize());
}
