#include "measure/caches/l2_traffic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "gpu/performance.hpp"

namespace lanewise::measure {
namespace {

constexpr int kKeptLevel = 4, kHighestLevel = 7;
constexpr std::uint64_t kFewestSets = 32, kRecentReads = 4096;
constexpr std::uint64_t kTouchesPerWave = 1 << 16, kFewestTouchesPerBlock = 512;
// Enough to part one launch's fetches from the next one's requests.
constexpr std::uint32_t kMomentsBetweenWaves = 64;

// More warps touch more lines, so a smaller share of the lines is sample enough.
int sampling_level(const LaunchFacts& launch, std::uint64_t blocks, bool kept) {
  const std::uint64_t warps = blocks * ((launch.block.volume() + exec::kWarpSize - 1) / exec::kWarpSize);
  const int wanted = kept ? kKeptLevel : std::min<int>(std::bit_width(warps / 32) * 2 / 3, kHighestLevel);
  return std::min<int>(wanted, std::bit_width(launch.gpu.l2_bytes / kBytesPerLine / 16 / kFewestSets / 2));
}

}  // namespace

L2Traffic::L2Traffic(const LaunchFacts& launch, KeptCaches* kept)
    : launch_(launch), contents_(kept != nullptr ? *kept : own_) {
  const std::uint64_t blocks = launch.grid.volume();
  places_ = std::clamp<std::uint64_t>(std::uint64_t{launch.occupancy.blocks_per_sm} * launch.gpu.sm_count, 1, blocks);
  level_ =
      sampling_level(launch, launch.sampled_blocks.empty() ? blocks : launch.sampled_blocks.size(), kept != nullptr);
  totals_.by_instruction.resize(launch.code.instructions.size());
  totals_.is_sampled.resize(launch.code.instructions.size());
  totals_.started_cold = !contents_.l2;
}

BlockLog L2Traffic::start_block(std::uint64_t index) const {
  return {static_cast<std::uint32_t>(index % places_), level_,
          static_cast<std::uint32_t>(std::max(kTouchesPerWave / places_, kFewestTouchesPerBlock))};
}

void L2Traffic::finish_block(const BlockLog& log) {
  const std::uint32_t block = scrambled(blocks_finished_);
  wave_level_ = std::max(wave_level_, log.level());
  for (const Touch& touch : log.touches()) wave_.emplace_back(touch, block);
  if (!log.atomics().empty()) totals_.atomic_sectors.resize(BlockLog::kAtomicBins);
  for (const BlockLog::AtomicUse& use : log.atomics()) totals_.atomic_sectors[use.bin] += use.sectors;
  if (++blocks_finished_ % places_ == 0 && blocks_finished_ < launch_.grid.volume()) replay_wave(false);
}

void L2Traffic::replay_wave(bool is_last) {
  if (!contents_.l2) {
    const bool is_only = is_last && &contents_ == &own_;
    contents_.l2.emplace(launch_.gpu, level_, is_only ? wave_.size() : std::numeric_limits<std::uint64_t>::max());
  }
  // Every block must be seen through the same lines, or those that share data would each pay for it.
  std::erase_if(wave_,
                [&](const auto& entry) { return std::uint64_t{spread(entry.first.line)} << wave_level_ >> 32 != 0; });
  // A counting sort by moment, which is coarser where moments outnumber touches.
  std::uint32_t last = 0;
  for (const auto& [touch, block] : wave_) last = std::max(last, touch.moment);
  const int shift = std::bit_width(last / (wave_.size() + 1));
  std::vector<std::uint32_t> starts((last >> shift) + 2), order(wave_.size());
  for (const auto& [touch, block] : wave_) ++starts[(touch.moment >> shift) + 1];
  for (std::size_t slot = 1; slot < starts.size(); ++slot) starts[slot] += starts[slot - 1];
  for (std::uint32_t index = 0; index < wave_.size(); ++index)
    order[starts[wave_[index].first.moment >> shift]++] = index;

  contents_.moment += kMomentsBetweenWaves;
  for (const std::uint32_t index : order) replay(wave_[index].first, wave_[index].second);
  contents_.moment += last;
  wave_.clear();
}

// Neighbouring SMs that ask for one line at one time share a request. Only the first wave runs so closely in step.
bool L2Traffic::merges(const Touch& touch, std::uint32_t block) {
  const auto groups = static_cast<std::uint32_t>(launch_.gpu.performance->l2.merging_groups);
  if (groups == 0 || blocks_finished_ > places_) return false;
  recent_reads_.resize(std::min<std::size_t>(wave_.size(), kRecentReads));
  const std::uint32_t read = scrambled((touch.line << 8) + (std::uint64_t{touch.moment} << 40) + block % groups);
  const auto earlier = std::exchange(recent_reads_[read % recent_reads_.size()], {read, block});
  return earlier.first == read && earlier.second != block;
}

void L2Traffic::replay(const Touch& touch, std::uint32_t block) {
  L2Cache& l2 = *contents_.l2;
  const L2Cache::Request request{touch.line, contents_.moment + touch.moment, block, touch.sectors};
  L2Outcome outcome = touch.kind == exec::AccessKind::kLoad    ? l2.read(request)
                      : touch.kind == exec::AccessKind::kStore ? l2.write(request, touch.words)
                                                               : l2.update(request);
  if (touch.kind == exec::AccessKind::kLoad && merges(touch, block)) outcome.merged = sectors_in(touch.sectors);
  totals_.is_sampled[touch.instruction] = true;
  totals_.by_instruction[touch.instruction].add(outcome, static_cast<double>(std::uint64_t{1} << wave_level_));
}

L2Totals L2Traffic::finish() {
  if (!wave_.empty()) replay_wave(true);
  const double scale = static_cast<double>(launch_.grid.volume()) / std::max<std::uint64_t>(blocks_finished_, 1);
  for (L2Outcome& outcome : totals_.by_instruction) {
    outcome.add(L2Outcome(outcome), scale - 1);
    totals_.all.add(outcome, 1);
  }
  for (double& sectors : totals_.atomic_sectors) sectors *= scale;
  return std::move(totals_);
}

}  // namespace lanewise::measure
