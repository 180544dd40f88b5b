#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "exec/observer.hpp"
#include "measure/execution.hpp"

namespace lanewise::measure {

// One warp's request to global or shared memory.
struct Request {
  std::uint64_t block = 0;
  std::uint64_t ordinal = 0;  // among its instruction's requests in that block
  std::uint32_t warp = 0;
  exec::Space space = exec::Space::kGlobal;
  exec::AccessKind kind = exec::AccessKind::kLoad;
  std::uint32_t bytes = 0;  // for each lane
  exec::LaneMask lanes = 0;
  std::uint32_t transactions = 0;  // sectors or wavefronts
  std::array<std::uint64_t, exec::kWarpSize> addresses{};

  std::uint64_t first_address() const { return addresses[__builtin_ctz(lanes)]; }
  std::uint64_t lowest_address() const;
};

// What was seen of one instruction's requests to one space.
struct SampledRequests {
  // In each watched block: those of ordinal 0, 1, 2, 4, 8, ..., and any that cost more than all before it.
  std::vector<Request> requests;
  // For atomics: updates by lanes, and the addresses that they went to, counted within each block.
  std::uint64_t updates = 0, updated_addresses = 0;
};

using AccessSamples = std::map<std::pair<std::uint32_t, exec::Space>, SampledRequests>;

// Keeps a few requests of each instruction, from a few blocks, to tell what pattern their lanes make.
class AccessSampler final : public exec::Observer {
 public:
  explicit AccessSampler(const LaunchFacts& launch);

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override;
  const AccessSamples& samples() const { return samples_; }

 private:
  std::vector<std::uint64_t> watched_blocks_;
  std::size_t instruction_count_;
  AccessSamples samples_;
};

}  // namespace lanewise::measure
