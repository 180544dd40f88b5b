// What the examples share. Each launches a flawed kernel and then its mended twin.
#pragma once

#include <cstdio>
#include <vector>

// A device array whose element i is make(i).
template <class T, class Make>
T* device_array(size_t count, Make make) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = make(i);
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  cudaMemcpy(pointer, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return pointer;
}

template <class T>
T* device_array(size_t count) {
  return device_array<T>(count, [](size_t) { return T{}; });
}

// Prints how the last launch went, and gives the program's exit status.
inline int print_status() {
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorName(status));
  return status != cudaSuccess;
}
