// Links the PTX file that it is given and runs its kernel `caller`; then launches a kernel from the device.
#include <cuda.h>

#include <cstdio>

__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }

int main(int, char** argv) {
  CUlinkState link;
  CUmodule module;
  CUfunction function;
  void* cubin = nullptr;
  int* result = nullptr;
  cudaMallocManaged(&result, sizeof(int));
  *result = -1;
  cuLinkCreate(0, nullptr, nullptr, &link);
  cuLinkAddFile(link, CU_JIT_INPUT_PTX, argv[1], 0, nullptr, nullptr);
  cuLinkComplete(link, &cubin, nullptr);
  cuModuleLoadData(&module, cubin);
  cuLinkDestroy(link);
  cuModuleGetFunction(&function, module, "caller");
  void* arguments[] = {&result};
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuCtxSynchronize();
  std::printf("result %d\n", *result);
  parent<<<1, 1>>>();
}
