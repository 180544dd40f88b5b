// Small dense solvers: LU with pivoting for each warp, and cyclic reduction of tridiagonal systems.
#include "harness.cuh"

constexpr int kOrder = 20;

__global__ void factorise(double* matrices) {
  __shared__ double tiles[4][kOrder][kOrder];
  auto& a = tiles[threadIdx.y];
  double* own = matrices + (blockIdx.x * 4 + threadIdx.y) * kOrder * kOrder;
  const int lane = threadIdx.x;
  for (int at = lane; at < kOrder * kOrder; at += 32) a[at / kOrder][at % kOrder] = own[at];
  for (int k = 0; k < kOrder; ++k) {
    __syncwarp();
    int pivot = k;
    for (int row = k + 1; row < kOrder; ++row)
      if (fabs(a[row][k]) > fabs(a[pivot][k])) pivot = row;
    __syncwarp();
    if (lane < kOrder && pivot != k) {
      const double held = a[k][lane];
      a[k][lane] = a[pivot][lane];
      a[pivot][lane] = held;
    }
    __syncwarp();
    if (lane <= k || lane >= kOrder) continue;
    const double factor = a[lane][k] /= a[k][k];
    for (int column = k + 1; column < kOrder; ++column) a[lane][column] -= factor * a[k][column];
  }
  __syncwarp();
  for (int at = lane; at < kOrder * kOrder; at += 32) own[at] = a[at / kOrder][at % kOrder];
}

__global__ void cyclic_reduction(const float4* systems, float* out) {
  extern __shared__ float4 rows[];
  const int t = threadIdx.x, n = blockDim.x;
  float4 own = systems[blockIdx.x * n + t];
  own.y += 4;
  for (int stride = 1; stride < n; stride *= 2) {
    rows[t] = own;
    __syncthreads();
    const float4 none{0, 1, 0, 0}, up = t >= stride ? rows[t - stride] : none,
                                   down = t + stride < n ? rows[t + stride] : none;
    const float a = -own.x / up.y, c = -own.z / down.y;
    own = {a * up.x, own.y + a * up.z + c * down.x, c * down.z, own.w + a * up.w + c * down.w};
    __syncthreads();
  }
  out[blockIdx.x * n + t] = own.w / own.y;
}

int main() {
  const int count = 1600, systems = 700, n = 300;
  double* matrices = to_device(random_values<double>(count * kOrder * kOrder, -1, 1, 1));
  factorise<<<count / 4, dim3(32, 4)>>>(matrices);
  print_exact("factorise", matrices, count * kOrder * kOrder);
  float* out = device_zeros<float>(systems * n);
  cyclic_reduction<<<systems, n, n * sizeof(float4)>>>(
      reinterpret_cast<float4*>(to_device(random_values<float>(systems * n * 4, -1, 1, 2))), out);
  print_exact("cyclic_reduction", out, systems * n);
}
