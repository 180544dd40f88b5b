#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "exec/counts.hpp"
#include "exec/fault.hpp"
#include "exec/memory.hpp"
#include "exec/observer.hpp"
#include "exec/program.hpp"

namespace lanewise::exec {

// The upper words of generic addresses in shared and local memory. No process has memory there.
inline constexpr std::uint32_t kSharedWindow = 0x10000, kLocalWindow = 0x10001;
// A thread's stack grows down from this local address.
inline constexpr std::uint32_t kStackTop = 0xfffd00;

using ConstantBanks = std::array<std::span<const std::byte>, kConstantBanks>;

class Heap;
class TextureTable;

struct Launch {
  const Program& program;
  const Memory& memory;
  Dim3 grid, block, cluster;
  std::span<const ConstantBanks> banks;     // for each section of the code
  std::uint32_t shared_bytes = 0;           // up to the last address that a block may use
  std::uint32_t reserved_shared_bytes = 0;  // the first of those, which belong to the driver
  std::uint32_t stack_bytes = 0;
  std::uint32_t sm_count = 1;
  std::uint64_t resident_blocks = 1;               // how many the card runs at once, and so may wait on each other
  std::span<const std::uint64_t> chosen_clusters;  // ascending; empty runs all. Without clusters, these are blocks.
  std::span<Observer* const> observers;
  std::span<const std::uint64_t> weights;  // for each chosen cluster, how many it stands for
  std::span<const std::string> missing_functions;
  Heap* heap = nullptr;
  const TextureTable* textures = nullptr;
  std::uint64_t instruction_limit = 0;  // for one block
  const std::function<bool(double)>* progress = nullptr;
};

// What a launch did with one allocation.
struct MemoryUse {
  std::uint64_t address = 0;
  bool read = false, written = false;
};

struct Result {
  std::vector<InstructionCounts> counts;  // all zero where the launch was cut short, as they would vary
  std::vector<Fault> faults;
  std::string output, errors;
  bool abandoned = false;
  std::vector<MemoryUse> uses;  // in no order
};

// Runs launches, one at a time, on a pool of threads.
class Executor {
 public:
  explicit Executor(unsigned threads);
  ~Executor();

  // Throws an Error if a warp reaches an instruction that is not modelled.
  Result run(const Launch& launch);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

// The indices of a cluster's blocks, by rank.
std::vector<std::uint64_t> blocks_of_cluster(Dim3 grid, Dim3 cluster, std::uint64_t index);

// Limits the executor to one of Highway's targets ("avx512", "avx2" or "portable") for programs lowered from now on.
// False where this CPU lacks it.
bool choose_simd_target(std::string_view name);

}  // namespace lanewise::exec
