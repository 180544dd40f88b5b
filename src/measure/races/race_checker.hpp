#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/dim3.hpp"
#include "exec/observer.hpp"
#include "isa/sass/instruction.hpp"

namespace lanewise::measure {

struct RacingAccess {
  std::uint32_t instruction = 0;
  std::uint32_t thread = 0;  // within the block, x running fastest
  bool writes = false;
};

// Two threads touch the same byte of shared memory, one of them writing, and nothing orders them.
struct Race {
  RacingAccess blamed;  // the read, where there is one
  RacingAccess other;
  std::uint64_t block = 0;

  bool is_within_warp() const { return blamed.thread / exec::kWarpSize == other.thread / exec::kWarpSize; }
};

// The first race of each blamed instruction, in block order.
using Races = std::map<std::uint32_t, Race>;

// Orders accesses by block barriers, mbarriers, __syncwarp and warp-wide operations, so its verdict holds for every
// schedule.
class RaceChecker final : public exec::Observer {
 public:
  RaceChecker(const sass::Code& code, Dim3 block);

  // False where the code synchronises in ways that the checker does not follow: cluster barriers, and Ampere's
  // mbarriers, which are polled with plain loads.
  static bool can_check(const sass::Code& code);

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;
  const Races& races() const { return races_; }

 private:
  const sass::Code& code_;
  std::uint32_t warps_;
  Races races_;
};

}  // namespace lanewise::measure
