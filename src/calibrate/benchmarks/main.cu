// Measures the first visible GPU.
#include "launch.cuh"
#include "memory.cuh"
#include "sm.cuh"
#include "tensor.cuh"

int main() {
  std::size_t free_bytes = 0, all_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &all_bytes));
  Buffer buffer{nullptr, std::size_t{2} << 30};
  while (buffer.bytes > free_bytes / 2) buffer.bytes /= 2;
  if (buffer.bytes < 8ull * attribute(cudaDevAttrL2CacheSize)) check(cudaErrorMemoryAllocation);
  check(cudaMalloc(&buffer.start, buffer.bytes));
  check(cudaMemset(buffer.start, 0, buffer.bytes));

  report("sm_count", sm_count());
  report("clock_mhz", clock_hz() / 1e6);
  report("dram.bytes", all_bytes);
  report("dram.clock_mhz", attribute(cudaDevAttrMemoryClockRate) / 1e3);
  report("dram.bus_bits", attribute(cudaDevAttrGlobalMemoryBusWidth));
  report("l2.bytes", attribute(cudaDevAttrL2CacheSize));
  measure_arithmetic();
  measure_sm(buffer.start);
  measure_launches();
  measure_memory(buffer);
  measure_tensor_cores();
}
