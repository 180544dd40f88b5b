// Local memory. A warp's stacks are interleaved, as on the card: one line holds the same word of all 32 threads.
#include "exec/memory/local.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "exec/memory/address.hpp"
#include "exec/worker.hpp"

namespace lanewise::exec {
namespace {

constexpr std::uint32_t kLanesPerSector = kSectorBytes / 4;

struct LocalLines {
  std::array<LineUse, kWarpSize * kWidestOperand> uses;
  std::uint32_t count = 0;
};

// `lines` has those of each lane's first word.
void notify_local(WarpState& warp, const Site& site, const Lanes& addresses, LaneMask lanes, LocalLines& lines) {
  const std::uint32_t words = (site.bytes + 3) / 4, per_word = lines.count;
  std::uint32_t sectors = 0;
  for (std::uint32_t at = 0; at < per_word; ++at) {
    sectors += words * std::popcount(lines.uses[at].sectors);
    for (std::uint32_t later = 1; later < words; ++later)
      lines.uses[lines.count++] = {lines.uses[at].line - later, lines.uses[at].sectors};
  }
  const Access access{site.instruction,
                      warp.index,
                      Space::kLocal,
                      site.kind,
                      site.bytes,
                      lanes,
                      0,
                      &addresses,
                      std::uint64_t{warp.index} * warp.stack_rows,
                      {lines.uses.data(), lines.count},
                      sectors,
                      lines.count};
  warp.block->notify(BlockObserver::kLocalAccesses, [&](BlockObserver& observer) { observer.accessed(access); });
}

// Reports the lanes at fault, and gives the rest.
LaneMask check_local(const Op& op, WarpState& warp, const Site& site, const Lanes& addresses, LaneMask lanes) {
  LaneMask misaligned = 0, outside = 0;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    misaligned |= LaneMask{(addresses[lane] & (site.bytes - 1)) != 0} << lane;
    outside |= LaneMask{stack_row(addresses[lane]) >= warp.stack_rows} << lane;
  }
  if ((misaligned &= lanes) != 0)
    report_misaligned(op, warp, site, misaligned, addresses[std::countr_zero(misaligned)]);
  if ((outside &= lanes) == 0) return lanes;
  const std::uint32_t lane = std::countr_zero(outside);
  const auto above = static_cast<std::int32_t>(addresses[lane] - kStackTop);
  const std::uint32_t stack_pointer = warp.read(word(kFirstRegister, 1))[lane];
  if (above < 0 && stack_pointer < kStackTop - 4 * warp.stack_rows)
    warp.fault(FaultKind::kStackOverflow, op.instruction, outside,
               fmt::format("overflows its stack of {} bytes; raise cudaLimitStackSize", 4 * warp.stack_rows));
  warp.fault(FaultKind::kOutOfBounds, op.instruction, outside,
             fmt::format("{} at {} bytes {} of the thread's stack", describe_access(site),
                         above < 0 ? -std::int64_t{above} - 4 * warp.stack_rows : above,
                         above < 0 ? "before the start" : "past the end"));
  return lanes & ~outside;
}

}  // namespace

void access_local(const Op& op, WarpState& warp, Site& site, const Lanes& addresses, LaneMask lanes, Lanes* data) {
  const std::uint32_t words = (site.bytes + 3) / 4;
  const LaneMask inside = check_local(op, warp, site, addresses, lanes);
  const bool loads = site.kind == AccessKind::kLoad;
  if (loads)
    for_each_lane(lanes & ~inside, [&](std::uint32_t lane) {
      for (std::uint32_t at = 0; at < words; ++at) data[at][lane] = 0;
    });

  // A row's place in `lines` is looked up by its low bits, and searched for only where two rows collide.
  LocalLines lines;
  std::array<std::uint8_t, 128> places{};
  std::uint32_t sectors = 0;
  for_each_lane(inside, [&](std::uint32_t lane) {
    const std::uint32_t row = stack_row(addresses[lane]);
    std::uint8_t& place = places[row % places.size()];
    if (place == 0 || lines.uses[place - 1].line != row) {
      std::uint32_t found = place == 0 ? lines.count : 0;
      while (found < lines.count && lines.uses[found].line != row) ++found;
      if (found == lines.count) lines.uses[lines.count++] = {row, 0};
      place = static_cast<std::uint8_t>(found + 1);
    }
    const std::uint8_t before = lines.uses[place - 1].sectors;
    sectors += (lines.uses[place - 1].sectors |= 1U << lane / kLanesPerSector) != before ? words : 0;

    if (!loads) warp.stack_words_written = std::max(warp.stack_words_written, row + 1);
    if (site.bytes < 4) {
      std::byte* const bytes = locate_local(warp, lane, addresses[lane]);
      loads ? std::memcpy(&((*data)[lane] = 0), bytes, site.bytes) : std::memcpy(bytes, &(*data)[lane], site.bytes);
      return;
    }
    for (std::uint32_t at = 0; at < words; ++at)
      loads ? data[at][lane] = warp.stack[row - at][lane] : warp.stack[row - at][lane] = data[at][lane];
  });
  const auto count = static_cast<std::uint32_t>(std::popcount(lanes));
  site.count(count, sectors, std::min(sectors, words * ((count + kLanesPerSector - 1) / kLanesPerSector)), sectors);
  if ((warp.events & BlockObserver::kLocalAccesses) != 0) notify_local(warp, site, addresses, lanes, lines);
}

void notify_uniform_local(WarpState& warp, const Site& site, std::uint32_t address, LaneMask lanes) {
  LocalLines lines;
  lines.uses[lines.count++] = {stack_row(address), 0};
  for (std::uint32_t sector = 0; sector < 4; ++sector)
    lines.uses[0].sectors |= ((lanes >> sector * kLanesPerSector & 0xff) != 0 ? 1U : 0U) << sector;
  Lanes addresses;
  addresses.fill(address);
  notify_local(warp, site, addresses, lanes, lines);
}

std::byte* locate_local(WarpState& warp, std::uint32_t lane, std::uint32_t address) {
  const std::uint32_t row = stack_row(address);
  return row < warp.stack_rows ? reinterpret_cast<std::byte*>(&warp.stack[row][lane]) + address % 4 : nullptr;
}

}  // namespace lanewise::exec
