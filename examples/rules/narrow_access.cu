// check: profile narrow-access
// The compiler moves a struct in one instruction only if its type promises the alignment.
#include "example.cuh"

struct Colour {
  float red, green, blue, alpha;
};

struct alignas(16) AlignedColour : Colour {};

__global__ void copy_by_floats(const Colour* in, Colour* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];  // expect: narrow-access
}

__global__ void copy_whole(const AlignedColour* in, AlignedColour* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

int main() {
  const int n = 1 << 20;
  AlignedColour *in = device_array<AlignedColour>(n), *out = device_array<AlignedColour>(n);
  copy_by_floats<<<n / 256, 256>>>(in, out);
  copy_whole<<<n / 256, 256>>>(in, out);
  return print_status();
}
