// One step of k-means with centres in constant memory, and integer sums gathered in shared memory.
#include "harness.cuh"

constexpr int kCentres = 24, kFeatures = 6;
__constant__ float centres[kCentres][kFeatures];

__global__ void assign(const float* points, unsigned char* labels, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float best = INFINITY;
  for (int c = 0; c < kCentres; ++c) {
    float distance = 0;
    for (int f = 0; f < kFeatures; ++f)
      distance += (points[i * kFeatures + f] - centres[c][f]) * (points[i * kFeatures + f] - centres[c][f]);
    if (distance < best) best = distance, labels[i] = c;
  }
}

__global__ void accumulate(const float* points, const unsigned char* labels, long long* sums, float* spread, int n) {
  __shared__ int partial[kCentres * kFeatures];
  for (int j = threadIdx.x; j < kCentres * kFeatures; j += blockDim.x) partial[j] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    for (int f = 0; f < kFeatures; ++f)
      atomicAdd(&partial[labels[i] * kFeatures + f], __float2int_rn(points[i * kFeatures + f] * 256));
    spread[i] = fabsf(points[i * kFeatures] - centres[labels[i]][0]);
  }
  __syncthreads();
  for (int j = threadIdx.x; j < kCentres * kFeatures; j += blockDim.x)
    atomicAdd(reinterpret_cast<unsigned long long*>(sums + j), static_cast<long long>(partial[j]));
}

int main() {
  const int n = 250001;
  CHECK(cudaMemcpyToSymbol(centres, random_values<float>(kCentres * kFeatures, -1, 1, 1).data(), sizeof centres));
  float *points = to_device(random_values<float>(n * kFeatures, -1, 1, 2)), *spread = device_zeros<float>(n);
  auto* labels = device_zeros<unsigned char>(n);
  auto* sums = device_zeros<long long>(kCentres * kFeatures);
  assign<<<(n + 159) / 160, 160>>>(points, labels, n);
  accumulate<<<264, 200>>>(points, labels, sums, spread, n);
  print_exact("labels", labels, n);
  print_exact("sums", sums, kCentres * kFeatures);
  print_exact("spread", spread, n);
}
