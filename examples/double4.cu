// Adds two arrays of four-double vectors, two ways. Is a 32-byte element per thread coalesced, and does it matter?
#include <cstdio>
#include <vector>

struct alignas(16) Double4 {  // laid out as CUDA's double4
  double x, y, z, w;
};

__global__ void add_structs(const Double4* a, const Double4* b, Double4* sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Double4 p = a[i], q = b[i];
  sum[i] = {p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w};
}

// The same bytes, indexed as pairs: neighbouring threads now read neighbouring memory.
__global__ void add_pairs(const double2* a, const double2* b, double2* sum, int pairs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pairs) return;
  double2 p = a[i], q = b[i];
  sum[i] = {p.x + q.x, p.y + q.y};
}

int main() {
  const int n = 1 << 20, block = 256;
  const size_t bytes = n * sizeof(Double4);
  std::vector<Double4> host(n, {1, 2, 3, 4});
  Double4 *a, *b, *sum;
  cudaMalloc(&a, bytes);
  cudaMalloc(&b, bytes);
  cudaMalloc(&sum, bytes);
  cudaMemcpy(a, host.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(b, host.data(), bytes, cudaMemcpyHostToDevice);

  add_structs<<<n / block, block>>>(a, b, sum, n);
  add_pairs<<<2 * n / block, block>>>((double2*)a, (double2*)b, (double2*)sum, 2 * n);

  if (cudaError_t status = cudaMemcpy(host.data(), sum, bytes, cudaMemcpyDeviceToHost)) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
  }
  const Double4& last = host.back();
  std::printf("last sum: %g %g %g %g\n", last.x, last.y, last.z, last.w);
}
