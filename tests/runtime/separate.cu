// The rest of a program with library.cu.
#include <cstdio>

extern "C" void run(int* values);

__managed__ int total = 1;
__device__ int amount() {
  printf("called\n");
  return 20;
}

int main() {
  run(&total);
  cudaDeviceSynchronize();
  std::printf("result %d\n", total);
}
