// The programs here print a transcript of their calls. Each has one beside it that an H100 printed.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>

// Prints the call's status, and the last error that it leaves.
#define SHOW(...) show_status(#__VA_ARGS__, (__VA_ARGS__))
#define SHOW_LAUNCH(...) (__VA_ARGS__, std::printf("%s -> %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))
#define SHOW_VALUE(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

inline void show_status(const char* call, cudaError_t status) {
  std::printf("%s -> %s, %d\n", call, cudaGetErrorName(status), cudaGetLastError());
}

inline void show_ints(const char* name, const int* device, int count) {
  int host[64];
  cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%s:", name);
  for (int index = 0; index < count; ++index) std::printf(" %d", host[index]);
  std::printf("\n");
}
