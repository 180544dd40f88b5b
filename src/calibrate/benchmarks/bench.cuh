// What the microbenchmarks share. They print lines of two kinds, which `lanewise calibrate` reads:
//   value KEY NUMBER               a value of the GPU file
//   loop KERNEL COUNT OPCODE...    that kernel's loop must hold COUNT instructions of these opcodes
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline int sm_count() { return attribute(cudaDevAttrMultiProcessorCount); }

inline void report(const std::string& key, double value) { std::printf("value %s %.12g\n", key.c_str(), value); }

template <class Kernel>
void expect_in_loop(Kernel* kernel, int count, const char* opcodes) {
  const char* name = nullptr;
  check(cudaFuncGetName(&name, reinterpret_cast<const void*>(kernel)));
  std::printf("loop %s %d %s\n", name, count, opcodes);
}

template <class Measure>
double median_of_five(Measure measure) {
  double values[5];
  for (double& value : values) value = measure();
  std::sort(values, values + 5);
  return values[2];
}

__device__ long long elapsed_cycles;
__device__ unsigned sink;

// Keeps `value` from being optimised away.
template <class T>
__device__ void keep(T value) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  unsigned mixed = 0;
  for (unsigned word : words) mixed ^= word;
  if (mixed == 0x9e3779b9) sink = mixed;
}

// Times `rounds` calls of `body` by the whole block, after as many that warm the caches.
template <class Body>
__device__ void time_rounds(int rounds, Body body) {
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const long long start = clock64();
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) body();
    __syncthreads();
    if (threadIdx.x == 0 && blockIdx.x == 0) elapsed_cycles = clock64() - start;
  }
}

// What the kernel that `launch` starts leaves in elapsed_cycles.
template <class Launch>
double cycles_of(Launch launch) {
  return median_of_five([&] {
    launch();
    check(cudaGetLastError());
    long long cycles = 0;
    check(cudaMemcpyFromSymbol(&cycles, elapsed_cycles, sizeof cycles));
    return static_cast<double>(cycles);
  });
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

// The GPU's time for what `launch` starts. A spinning kernel holds the queue, so that the host's time is not counted.
template <class Launch>
double seconds_of(Launch launch) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  const double seconds = median_of_five([&] {
    spin<<<1, 1>>>(1'000'000);
    check(cudaEventRecord(start));
    launch();
    check(cudaGetLastError());
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1e3;
  });
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  return seconds;
}

// The stated clock, unless the card runs at another.
inline double clock_hz() {
  constexpr long long kCycles = 40'000'000;
  static const double measured = kCycles / seconds_of([] { spin<<<1, 1>>>(kCycles); });
  static const double stated = 1e3 * attribute(cudaDevAttrClockRate);
  return std::abs(measured / stated - 1) < 0.02 ? stated : measured;
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x *= 0x9e3779b1u;
  return (x ^ (x >> 15)) * 0x85ebca6bu;
}
