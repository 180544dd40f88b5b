// Runs the generated kernels on a file of operands, and writes a file of results.
#pragma once
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <vector>

// A column holds one operand, or 32 bits of one result, for every case.
using Kernel = void (*)(const std::uint64_t* operands, std::uint32_t* results, uint4* scratch);

constexpr int kTileWords = 8192;
__shared__ __align__(1024) std::uint32_t tile[kTileWords];
__shared__ uint4 own_shared[BLOCK];

// Fills the tile from the values that the block's own threads have in a column.
__device__ __noinline__ void fill_tile(const std::uint64_t* column) {
  __syncthreads();
#pragma unroll 1
  for (std::uint32_t word = threadIdx.x; word < kTileWords; word += BLOCK)
    tile[word] = column[blockIdx.x * BLOCK + (word * word * 0x9e3779b1u >> 16) % BLOCK];
  asm volatile("fence.proxy.async;");
  __syncthreads();
}

inline int run(std::initializer_list<Kernel> kernels, int operand_columns, int result_columns, char** paths) {
  std::vector<std::uint64_t> operands(operand_columns * CASES);
  std::vector<std::uint32_t> results(result_columns * CASES);
  std::FILE* input = std::fopen(paths[1], "rb");
  if (!input || std::fread(operands.data(), 8, operands.size(), input) != operands.size()) return 2;

  std::uint64_t* device_operands;
  std::uint32_t* device_results;
  uint4* scratch;
  cudaMalloc(&device_operands, operands.size() * 8);
  cudaMalloc(&device_results, results.size() * 4);
  cudaMalloc(&scratch, CASES * sizeof(uint4));
  cudaMemcpy(device_operands, operands.data(), operands.size() * 8, cudaMemcpyHostToDevice);
  for (Kernel kernel : kernels) kernel<<<CASES / BLOCK, BLOCK>>>(device_operands, device_results, scratch);
  cudaError_t status = cudaMemcpy(results.data(), device_results, results.size() * 4, cudaMemcpyDeviceToHost);
  if (status != cudaSuccess) return std::fprintf(stderr, "%s\n", cudaGetErrorString(status)), 1;

  std::FILE* output = std::fopen(paths[2], "wb");
  return !output || std::fwrite(results.data(), 4, results.size(), output) != results.size() || std::fclose(output);
}
