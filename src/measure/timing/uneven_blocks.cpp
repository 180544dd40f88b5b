#include "measure/timing/uneven_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "gpu/performance.hpp"

namespace lanewise::measure {
namespace {

constexpr double kEvenEnough = 0.03;  // as a standard deviation over the mean

struct Pace {
  double start_cycles;
  double cycles_alone;  // for each instruction of a block's longest warp, with the SM to itself
  double cycles_busy;   // for each instruction, of the SM's busiest unit
};

// Its blocks all slow down alike as their load nears what it can carry.
class SharedSm {
 public:
  void add(const BlockSize& block, const Pace& pace) {
    const double alone = pace.start_cycles + pace.cycles_alone * block.longest_warp;
    const Resident resident{progress_ + alone, pace.cycles_busy * block.instructions / alone};
    residents_.insert(std::upper_bound(residents_.begin(), residents_.end(), resident,
                                       [](const auto& a, const auto& b) { return a.end > b.end; }),
                      resident);
    load_ += resident.load;
  }

  bool empty() const { return residents_.empty(); }

  double cycles_to_next_end() const {
    const double squared = load_ * load_;
    return (residents_.back().end - progress_) * std::sqrt(std::sqrt(1 + squared * squared));
  }

  void end_next() {
    progress_ = residents_.back().end;
    load_ -= residents_.back().load;
    residents_.pop_back();
  }

 private:
  struct Resident {
    double end, load;
  };
  std::vector<Resident> residents_;  // the next to end last
  double progress_ = 0, load_ = 0;
};

double makespan(std::span<const BlockSize> blocks, std::uint32_t sm_count, std::uint32_t blocks_per_sm,
                const Pace& pace) {
  std::vector<SharedSm> sms(std::min<std::size_t>(sm_count, blocks.size()));
  std::size_t next = 0;
  for (; next < std::min(blocks.size(), sms.size() * blocks_per_sm); ++next)
    sms[next % sms.size()].add(blocks[next], pace);
  using End = std::pair<double, std::size_t>;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  for (std::size_t sm = 0; sm < sms.size(); ++sm) ends.emplace(sms[sm].cycles_to_next_end(), sm);
  double now = 0;
  while (!ends.empty()) {
    const std::size_t sm = ends.top().second;
    now = ends.top().first;
    ends.pop();
    sms[sm].end_next();
    if (next < blocks.size()) sms[sm].add(blocks[next++], pace);
    if (!sms[sm].empty()) ends.emplace(now + sms[sm].cycles_to_next_end(), sm);
  }
  return now;
}

double mean_size(std::span<const BlockSize> blocks) {
  double sum = 0;
  for (const BlockSize& block : blocks) sum += block.instructions;
  return sum / static_cast<double>(blocks.size());
}

bool are_all_near(std::span<const BlockSize> blocks, double size) {
  double squares = 0, largest = 0;
  for (const BlockSize& block : blocks) {
    squares += (block.instructions - size) * (block.instructions - size);
    largest = std::max<double>(largest, block.instructions);
  }
  return std::sqrt(squares / static_cast<double>(blocks.size())) < kEvenEnough * size && largest < 2 * size;
}

}  // namespace

double unevenness(const LaunchFacts& launch, std::span<const BlockSize> all, std::uint32_t blocks_per_sm,
                  const KnownTime& known) {
  const double size = mean_size(known.blocks);
  if (all.size() < 2 || are_all_near(all, size)) return 1;
  const gpu::Performance& card = *launch.gpu.performance;
  Pace pace{.start_cycles = card.launch.block_latency + card.dram.latency,
            .cycles_busy = known.busy_cycles / size / static_cast<double>(known.blocks.size())};
  // The pace of a lone warp is that which gives the known time.
  double low = 1, high = 1e4, cycles = 0;
  while (high > 1.02 * low) {
    pace.cycles_alone = std::sqrt(low * high);
    cycles = makespan(known.blocks, 1, blocks_per_sm, pace);
    (cycles < known.cycles ? low : high) = pace.cycles_alone;
  }
  return makespan(all, launch.gpu.sm_count, blocks_per_sm, pace) / cycles;
}

}  // namespace lanewise::measure
