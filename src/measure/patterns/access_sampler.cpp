#include "measure/patterns/access_sampler.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::measure {
namespace {

using exec::Space;

constexpr std::size_t kMostUpdatesKept = 1 << 14;

class BlockSampler final : public exec::BlockObserver {
 public:
  BlockSampler(std::uint64_t block, std::size_t instruction_count, AccessSamples& samples)
      : BlockObserver(kGlobalAccesses | kSharedAccesses),
        block_(block),
        tallies_(instruction_count),
        samples_(samples) {}

  void accessed(const exec::Access& access) override {
    if (access.lanes == 0) return;
    Tally& tally = tallies_[access.instruction][access.space == Space::kShared];
    const std::uint32_t transactions = access.space == Space::kShared ? access.wavefronts : access.sectors;
    if (std::popcount(tally.requests) <= 1 || transactions > tally.most_transactions) {
      keep(access, tally.requests, transactions);
      tally.most_transactions = std::max(tally.most_transactions, transactions);
    }
    ++tally.requests;
    if (access.kind == exec::AccessKind::kAtomic || access.kind == exec::AccessKind::kReduction) note_updates(access);
  }

  void finish(const exec::BlockSummary& /*summary*/) override {
    for (const auto& [instruction, request] : kept_) samples_[{instruction, request.space}].requests.push_back(request);
    for (auto& [key, addresses] : updates_) {
      std::ranges::sort(addresses);
      samples_[key].updates += addresses.size();
      samples_[key].updated_addresses += std::unique(addresses.begin(), addresses.end()) - addresses.begin();
    }
  }

 private:
  struct Tally {
    std::uint64_t requests = 0;
    std::uint32_t most_transactions = 0;
  };

  void keep(const exec::Access& access, std::uint64_t ordinal, std::uint32_t transactions) {
    Request request{block_, ordinal, access.warp, access.space, access.kind, access.bytes, access.lanes, transactions};
    exec::for_each_lane(access.lanes,
                        [&](std::uint32_t lane) { request.addresses[lane] = access.base + (*access.offsets)[lane]; });
    kept_.emplace_back(access.instruction, request);
  }

  void note_updates(const exec::Access& access) {
    std::vector<std::uint64_t>& addresses = updates_[{access.instruction, access.space}];
    if (addresses.size() >= kMostUpdatesKept) return;
    exec::for_each_lane(access.lanes,
                        [&](std::uint32_t lane) { addresses.push_back(access.base + (*access.offsets)[lane]); });
  }

  std::uint64_t block_;
  std::vector<std::array<Tally, 2>> tallies_;  // global and shared
  std::vector<std::pair<std::uint32_t, Request>> kept_;
  std::map<AccessSamples::key_type, std::vector<std::uint64_t>> updates_;
  AccessSamples& samples_;
};

}  // namespace

std::uint64_t Request::lowest_address() const {
  std::uint64_t lowest = first_address();
  exec::for_each_lane(lanes, [&](std::uint32_t lane) { lowest = std::min(lowest, addresses[lane]); });
  return lowest;
}

AccessSampler::AccessSampler(const LaunchFacts& launch) : instruction_count_(launch.code.instructions.size()) {
  const std::vector<std::uint64_t>& sampled = launch.sampled_blocks;
  const std::uint64_t count = sampled.empty() ? launch.grid.volume() : sampled.size();
  // Both ends, and two places that seldom fall on the edge of a 2D or 3D grid.
  for (const double place : {0.0, 0.382, 0.618, 1.0}) {
    const std::uint64_t index = std::min(static_cast<std::uint64_t>(place * count), count - 1);
    watched_blocks_.push_back(sampled.empty() ? index : sampled[index]);
  }
}

std::unique_ptr<exec::BlockObserver> AccessSampler::watch(std::uint64_t block_index) {
  if (!std::ranges::binary_search(watched_blocks_, block_index)) return nullptr;
  return std::make_unique<BlockSampler>(block_index, instruction_count_, samples_);
}

}  // namespace lanewise::measure
