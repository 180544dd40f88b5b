#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "exec/observer.hpp"
#include "measure/caches/lines.hpp"

namespace lanewise::measure {

// One request's use of one line.
struct Touch {
  std::uint64_t line;
  std::uint32_t instruction;
  std::uint32_t moment;  // how many requests its warp had made before
  std::uint32_t words;   // that a store writes
  std::uint8_t sectors;
  exec::AccessKind kind;
};

// What one block asks of the lines that are sampled, and where its atomics go. Every block keeps one, so a request
// that touches no sampled line must cost only a few instructions.
class BlockLog {
 public:
  // A bin for each sector, wrapping round. Each 512 bytes go to one slice of L2.
  static constexpr std::uint32_t kAtomicBins = 4096, kBinsPerSlice = 16;
  struct AtomicUse {
    std::uint32_t bin;
    std::uint32_t sectors;
  };

  // Past `most_touches`, it samples half as many lines.
  BlockLog(std::uint32_t place, int level, std::uint32_t most_touches)
      : place_(place), most_touches_(most_touches), highest_spread_(~std::uint32_t{0} >> level), level_(level) {}

  void add(const exec::Access& access) {
    const std::uint32_t moment = moments_[access.warp]++;
    const std::uint64_t first =
        access.space == exec::Space::kLocal ? local_line(place_, access.first_line) : access.first_line;
    for (const exec::LineUse& use : access.lines)
      if (spread(first + use.line) <= highest_spread_) [[unlikely]]
        add_sampled(access, use, first + use.line, moment);
    if (access.kind >= exec::AccessKind::kAtomic) [[unlikely]]
      add_atomic(access);
  }

  int level() const { return level_; }  // one line in 2^level is sampled
  const std::vector<Touch>& touches() const { return touches_; }
  const std::vector<AtomicUse>& atomics() const { return atomics_; }

 private:
  void add_sampled(const exec::Access& access, const exec::LineUse& use, std::uint64_t line, std::uint32_t moment);
  void add_atomic(const exec::Access& access);
  void sample_fewer_lines();

  std::uint32_t place_, most_touches_, highest_spread_;
  int level_;
  std::array<std::uint32_t, exec::kWarpSize> moments_{};  // by warp
  std::vector<Touch> touches_;
  std::vector<AtomicUse> atomics_;
};

}  // namespace lanewise::measure
