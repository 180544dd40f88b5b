// Kernels for tests/cli/test_analyze.py and test_explain.py.
struct __align__(16) Quad {
  double x, y, z, w;
};

struct Window {
  int first, count;
  float gain[2];
};

__global__ void combine(const int* left, const int* right, int* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  const int x = left[i], y = right[i];
  out[i] = x * y + y / x + (y - x);
}

__global__ void add(const Quad* a, const Quad* b, Quad* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const Quad p = a[i], q = b[i];
  sum[i] = {p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w};
}

__global__ void add(const float* a, const float* b, float* sum, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

__global__ void gather(const float* table, const int* index, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[index[i]];
}

__global__ void amplify(float* samples, Window window) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < window.count) samples[window.first + i] *= window.gain[1];
}

__global__ void row_sums(const float* matrix, float* sums, int rows, int columns) {
  const int row = blockIdx.x * 128 + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
#pragma unroll 1
  for (int column = 0; column < columns; ++column) sum += matrix[row * columns + column];
  sums[row] = sum;
}

__global__ void mirror(float* values) {
  __shared__ float staged[64];
  staged[threadIdx.x] = values[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  values[blockIdx.x * blockDim.x + threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void square_plus(float a, float b, float* result) { *result = a * a + b; }

__global__ void clear_rows(float** rows, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) rows[i][0] = 0;
}

__device__ float blend(float from, const float& to, const float* weight) { return from + (to - from) * *weight; }

template <class T, int kFactor>
__global__ void scale(T* values) {
  values[threadIdx.x] *= kFactor;
}
