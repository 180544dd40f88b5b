// Integer arithmetic with a division, which the compiler turns into floating-point instructions.
__global__ void ratio(const int* a, const int* b, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] * b[i] + b[i] / a[i];
}
