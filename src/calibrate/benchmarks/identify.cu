// Prints the architecture and name of the first visible GPU.
#include "bench.cuh"

int main() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("%d %s\n", 10 * device.major + device.minor, device.name);
}
