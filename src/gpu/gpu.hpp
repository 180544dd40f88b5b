#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace lanewise::gpu {

class Sheet;
struct Performance;
struct AmdChip;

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
  std::uint32_t registers_per_block = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t register_granule = 0;  // a warp's registers are a multiple of this
  std::uint32_t shared_granule = 0;    // as are a block's bytes of shared memory of this
  std::uint32_t schedulers_per_sm = 0;
  std::uint32_t barriers_per_sm = 0;  // 0 where they never limit occupancy
  std::uint32_t blocks_per_cluster = 0;
  std::vector<std::uint32_t> shared_carveouts;  // ascending: the sizes that shared memory can take from L1
};

enum class Vendor : std::uint8_t { kNvidia, kAmd };

struct Gpu {
  std::string name;     // "h100"
  std::string product;  // as the driver names it
  int sm_version = 0;   // 90 for sm_90; 0 for another vendor's card
  std::uint32_t sm_count = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  double clock_hz = 0;
  Limits limits;

  Vendor vendor = Vendor::kNvidia;
  bool validated = false;  // predicted times have been compared with this card's own
  double memory_clock_hz = 0;
  std::uint32_t memory_bus_bits = 0;
  double memory_bytes_per_second = 0;              // at the pins
  std::shared_ptr<const Sheet> sheet;              // every value of its files, with its origin
  std::shared_ptr<const Performance> performance;  // null for another vendor's card
  std::shared_ptr<const AmdChip> amd;              // likewise
};

// A built-in card by name, or a GPU file by path.
Gpu find(const std::string& name_or_path);

// The names of the built-in cards, in alphabetical order.
std::vector<std::string> built_in_names();

// The name of the built-in card that stands for code of this architecture.
std::string default_name(int sm_version);

}  // namespace lanewise::gpu
