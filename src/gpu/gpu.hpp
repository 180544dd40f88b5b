#pragma once

#include <cstdint>
#include <string>

namespace lanewise::gpu {

// What a launch may ask for, and what one SM can hold.
struct Limits {
  std::uint32_t threads_per_block = 0;
  std::uint32_t warps_per_sm = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  std::uint32_t shared_bytes_per_sm = 0;
  std::uint32_t shared_bytes_per_block = 0;         // without opting in to more
  std::uint32_t shared_bytes_per_block_opt_in = 0;  // with cudaFuncAttributeMaxDynamicSharedMemorySize
  std::uint32_t reserved_shared_bytes_per_block = 0;
};

struct Gpu {
  std::string name;     // "h100"
  std::string product;  // as the driver names it
  int sm_version = 0;   // 90 for sm_90; 0 for another vendor's card
  std::uint32_t sm_count = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  double clock_hz = 0;
  Limits limits;
};

// A built-in card by name, or a GPU file by path.
Gpu find(const std::string& name_or_path);

}  // namespace lanewise::gpu
