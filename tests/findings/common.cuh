// Each program here marks the findings that it should get, as tools/score.py reads them. Unmarked code looks like a
// flaw and is none.
#pragma once

#include <cstdio>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

constexpr int kCount = 1 << 14, kBlock = 256, kGrid = kCount / kBlock;

// `count` pseudo-random values from `low` up to `high`.
template <class T>
T* values(int count, int low = 1, int high = 2) {
  T* pointer = nullptr;
  cudaMallocManaged(&pointer, count * sizeof(T));
  unsigned state = 1;
  for (int i = 0; i < count; ++i) pointer[i] = T(low + ((state = state * 1664525 + 1013904223) >> 8) % (high - low));
  return pointer;
}
