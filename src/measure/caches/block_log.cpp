#include "measure/caches/block_log.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::measure {
namespace {

// L1 absorbs a repeat of a request this recent, so L2 need not see it.
constexpr std::size_t kRecentTouches = 8;

// A store of less than a word counts as the whole of it: its neighbours mostly write the rest.
std::uint32_t words_written(const exec::Access& access, const exec::LineUse& use) {
  const std::uint32_t words_per_lane = (std::uint64_t{1} << std::clamp(access.bytes / 4, 1U, 32U)) - 1;
  std::uint32_t words = 0;
  if (access.space == exec::Space::kLocal) {
    // A line holds one word of each lane. Lanes that index differently share out the lines.
    const bool in_step = access.lines.size() <= std::max(access.bytes / 4, 1U);
    words = in_step ? access.lanes : 0x0101'0101U << (scrambled(access.lanes + access.lines.size() + use.line) >> 29);
  } else if (access.offsets == nullptr) {
    words = ~words;
  } else {
    exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
      const std::uint64_t offset =
          access.base + (*access.offsets)[lane] - (access.first_line + use.line) * kBytesPerLine;
      if (offset < kBytesPerLine) words |= words_per_lane << offset / 4;
    });
  }
  return words & words_of(use.sectors);
}

}  // namespace

void BlockLog::add_sampled(const exec::Access& access, const exec::LineUse& use, std::uint64_t line,
                           std::uint32_t moment) {
  const std::uint32_t words = access.kind == exec::AccessKind::kStore ? words_written(access, use) : 0;
  const auto recent = touches_.end() - std::min(touches_.size(), kRecentTouches);
  for (auto earlier = touches_.end(); earlier != recent;) {
    if ((--earlier)->line != line || earlier->kind != access.kind) continue;
    if (access.kind == exec::AccessKind::kLoad && (use.sectors & ~earlier->sectors) != 0) continue;
    earlier->sectors |= use.sectors;
    earlier->words |= words;
    return;
  }
  if (touches_.empty()) touches_.reserve(kRecentTouches);
  touches_.push_back({line, access.instruction, moment, words, use.sectors, access.kind});
  while (touches_.size() >= most_touches_ && highest_spread_ != 0) sample_fewer_lines();
}

void BlockLog::sample_fewer_lines() {
  ++level_;
  highest_spread_ /= 2;
  std::erase_if(touches_, [&](const Touch& touch) { return spread(touch.line) > highest_spread_; });
}

void BlockLog::add_atomic(const exec::Access& access) {
  for (const exec::LineUse& use : access.lines) {
    const std::uint64_t line = access.first_line + use.line;
    const std::uint64_t first =
        line * kSectorsPerLine + (scrambled(line * kSectorsPerLine / kAtomicBins) * kBinsPerSlice);
    for (unsigned left = use.sectors; left != 0; left &= left - 1)
      atomics_.push_back({static_cast<std::uint32_t>((first + std::countr_zero(left)) % kAtomicBins), 1});
  }
  if (atomics_.size() < 2 * kAtomicBins) return;
  std::array<std::uint32_t, kAtomicBins> sectors{};
  for (const AtomicUse& use : atomics_) sectors[use.bin] += use.sectors;
  atomics_.clear();
  for (std::uint32_t bin = 0; bin < kAtomicBins; ++bin)
    if (sectors[bin] != 0) atomics_.push_back({bin, sectors[bin]});
}

}  // namespace lanewise::measure
