// Kernels whose limit is plain from their source. The argument picks one.
#include <string>

__global__ void stream(const float4* in, float4* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

__global__ void doubles(double* out, int rounds) {
  double x = threadIdx.x;
  for (int round = 0; round < rounds; ++round) x = fma(x, x, 0.5);
  out[threadIdx.x] = x;
}

__global__ void chase(const int* zeros, int* out, int steps) {
  int at = 0;
  for (int step = 0; step < steps; ++step) at += 1024 + zeros[at];
  *out = at;
}

__global__ void one_counter(float* sum) { atomicAdd(sum, 1.f); }

// Block `slow` runs `rounds` times as long as the others.
__global__ void straggler(float* out, int slow, int rounds) {
  float x = threadIdx.x;
  for (int round = 0; round < 64 * (blockIdx.x == slow ? rounds : 1); ++round) x = x * x + 0.5f;
  out[threadIdx.x] = x;
}

int main(int, char** arguments) {
  const std::string choice = arguments[1];
  float4 *in, *out;
  cudaMalloc(&in, 64 << 20);
  cudaMalloc(&out, 64 << 20);
  cudaMemset(in, 0, 64 << 20);
  if (choice == "limits") {
    stream<<<16384, 256>>>(in, out);
    doubles<<<1056, 256>>>(reinterpret_cast<double*>(out), 500);
    chase<<<1, 1>>>(reinterpret_cast<int*>(in), reinterpret_cast<int*>(out), 200);
    one_counter<<<256, 256>>>(&out->x);
    stream<<<1, 32>>>(in, out);
  }
  if (choice == "twice")
    for (int launch = 0; launch < 2; ++launch) stream<<<1024, 256>>>(in, out);
  if (choice == "straggler")
    for (int rounds : {1, 500}) straggler<<<1000, 128>>>(&out->x, 777, rounds);
  if (choice == "long")
    for (int steps : {1'000'000, 4'000'000}) doubles<<<1, 32>>>(reinterpret_cast<double*>(out), steps);
  return cudaDeviceSynchronize();
}
