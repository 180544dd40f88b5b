// Finds the pattern of a request's addresses, and the lines that it touches.
#if defined(LANEWISE_EXEC_PATTERN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_EXEC_PATTERN_INL
#undef LANEWISE_EXEC_PATTERN_INL
#else
#define LANEWISE_EXEC_PATTERN_INL
#endif

#include <algorithm>
#include <bit>

#include "exec/memory/site.hpp"
#include "exec/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {

HWY_INLINE std::uint32_t first_lane(LaneMask lanes) { return __builtin_ctz(lanes); }
HWY_INLINE std::uint32_t lane_count(LaneMask lanes) { return __builtin_popcount(lanes); }

struct Extent {
  std::uint32_t lowest, highest;
};

HWY_INLINE Extent extent(const Lanes& values, LaneMask lanes) {
  U32 lowest = splat(~0U), highest = splat(0);
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    const Mask takes_part = to_mask(lanes, at);
    lowest = hn::IfThenElse(takes_part, hn::Min(lowest, load(values, at)), lowest);
    highest = hn::IfThenElse(takes_part, hn::Max(highest, load(values, at)), highest);
  });
  return {hn::GetLane(hn::MinOfLanes(kWords, lowest)), hn::GetLane(hn::MaxOfLanes(kWords, highest))};
}

// Makes `addresses` the site's pattern, and gives the lowest of them.
inline HWY_NOINLINE std::uint32_t learn_pattern(Site& site, const Lanes& addresses, LaneMask lanes) {
  const Extent range = extent(addresses, lanes);
  const std::uint32_t first = first_lane(lanes), bytes = site.bytes;
  LaneMask misaligned = 0, out_of_step = 0;
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    const U32 offsets = hn::IfThenElseZero(to_mask(lanes, at), load(addresses, at) - splat(range.lowest));
    store(offsets, site.offsets, at);
    store(hn::ShiftRight<2>(offsets), site.picks, at);
    misaligned |= to_lanes((offsets & splat(bytes - 1)) != splat(0), at);
    out_of_step |= to_lanes(offsets != hn::ShiftLeftSame(hn::Iota(kWords, at - first), __builtin_ctz(bytes)), at);
  });
  ++site.version;
  site.lanes = lanes;
  site.lane_count = lane_count(lanes);
  site.span = range.highest - range.lowest;
  site.aligned = misaligned == 0;
  site.window_offsets = {};
  site.shape = site.span == 0                          ? Shape::kUniform
               : (out_of_step & lanes) == 0            ? Shape::kContiguous
               : bytes >= 4 && site.span < sizeof(U32) ? Shape::kWindowed
                                                       : Shape::kScattered;
  site.settled_lanes = 0;
  site.known_costs = site.lines_used = 0;
  return range.lowest;
}

// Worth the time only for a pattern that has come again.
inline HWY_NOINLINE void settle_pattern(Site& site) {
  if (!site.aligned) return;
  site.settled_lanes = site.lanes;
  site.leader = first_lane(site.lanes &
                           lanes_where([&](std::uint32_t at) HWY_ATTR { return load(site.offsets, at) == splat(0); }));
  if (site.shape != Shape::kScattered || site.bytes < 4) return;
  for (std::uint32_t at = 0; at < kWarpSize; at += kPartLanes) {
    const LaneMask own = site.lanes & kPartMask << at;
    const Extent range = own == 0 ? Extent{} : extent(site.offsets, own);
    if (range.highest - range.lowest >= sizeof(U32)) return;
    site.window_offsets[at / kPartLanes] = range.lowest;
    const U32 within = hn::IfThenElseZero(to_mask(own, at), load(site.offsets, at) - splat(range.lowest));
    store(hn::ShiftRight<2>(within), site.picks, at);
  }
  site.shape = Shape::kWindowed;
}

// As learn_pattern, but quick where the site has the pattern already.
HWY_INLINE std::uint32_t match_pattern(Site& site, const Lanes& addresses, LaneMask lanes) {
  const std::uint32_t first = first_lane(lanes), lowest = addresses[first] - site.offsets[first];
  const LaneMask differ = lanes_where(
      [&](std::uint32_t at) HWY_ATTR { return load(addresses, at) != load(site.offsets, at) + splat(lowest); });
  if (HWY_UNLIKELY(lanes != site.lanes || (differ & lanes) != 0 || lowest + site.span < lowest))
    return learn_pattern(site, addresses, lanes);
  if (site.settled_lanes == 0) settle_pattern(site);
  return lowest;
}

// Finds the distinct keys among `lanes`, and for each the union of its lanes' four-bit `marks`. Gives the first lane
// with each key, and leaves the union in the low bits of that lane of `unions`.
HWY_INLINE LaneMask group_lanes(const Lanes& keys, const Lanes& marks, LaneMask lanes, Lanes& unions) {
  Lanes tags;
  U32 found[kWarpSize / kPartLanes];
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    store(load(marks, at) | hn::ShiftLeft<4>(hn::Iota(kWords, at)), tags, at);
    found[at / kPartLanes] = splat(0);
  });
  // From the last lane down, so that the lane number left in each tag is that of the first.
  for (LaneMask left = lanes; left != 0;) {
    const std::uint32_t lane = 31 - __builtin_clz(left);
    left ^= LaneMask{1} << lane;
    const U32 key = splat(keys[lane]), tag = splat(tags[lane]);
    for_each_part([&](std::uint32_t at) HWY_ATTR {
      U32& own = found[at / kPartLanes];
      own = hn::IfThenElse(load(keys, at) == key, hn::OrAnd(tag, own, splat(15)), own);
    });
  }
  return lanes & lanes_where([&](std::uint32_t at) HWY_ATTR {
           store(found[at / kPartLanes], unions, at);
           return hn::ShiftRight<4>(found[at / kPartLanes]) == hn::Iota(kWords, at);
         });
}

// Appends the lines under phase + offsets, and gives the number of sectors.
inline HWY_NOINLINE std::uint32_t append_lines(const Lanes& offsets, LaneMask lanes, std::uint32_t phase,
                                               LineUse*& end) {
  LineUse* lines = end;
  Lanes numbers, sectors, unions;
  for_each_part([&](std::uint32_t at) HWY_ATTR {
    const U32 addresses = load(offsets, at) + splat(phase);
    store(hn::ShiftRight<7>(addresses), numbers, at);
    store(splat(1) << (hn::ShiftRight<5>(addresses) & splat(3)), sectors, at);
  });
  LaneMask firsts = group_lanes(numbers, sectors, lanes, unions);
  std::uint32_t total = 0;
  for (; firsts != 0; firsts &= firsts - 1) {
    const std::uint32_t lane = first_lane(firsts);
    *lines++ = {numbers[lane], static_cast<std::uint8_t>(unions[lane] & 15)};
    total += __builtin_popcount(unions[lane] & 15);
  }
  end = lines;
  return total;
}

HWY_INLINE Lanes moved(const Lanes& offsets, std::uint32_t by) {
  Lanes addresses;
  for_each_part([&](std::uint32_t at) HWY_ATTR { store(load(offsets, at) + splat(by), addresses, at); });
  return addresses;
}

// These give whether the cost holds wherever the pattern has the same phase.
inline HWY_NOINLINE bool work_out_global_cost(Site& site, Site::Cost& cost, std::uint32_t lowest) {
  const std::uint32_t phase = lowest % kLineBytes;
  if (site.lines_used > kWarpSize * site.costs.size()) site.lines_used = site.known_costs = 0;
  const std::uint32_t first_line = site.lines_used;
  if (site.lines.size() < first_line + kWarpSize) site.lines.resize(first_line + kWarpSize);
  LineUse* end = &site.lines[first_line];
  const std::uint32_t sectors = append_lines(site.offsets, site.lanes, phase, end);
  site.lines_used = end - site.lines.data();
  const bool replays =
      site.kind >= AccessKind::kAtomic && site.shape != Shape::kContiguous && sectors < site.lane_count;
  cost = {.phase = static_cast<std::uint8_t>(phase),
          .transactions = static_cast<std::uint8_t>(sectors),
          .ideal = static_cast<std::uint8_t>(std::min(sectors, fewest_sectors(site.lane_count, site.bytes))),
          .l1_sectors = static_cast<std::uint8_t>(
              replays ? atomic_sectors(moved(site.offsets, lowest), site.lanes, site.bytes) : sectors),
          .line_count = static_cast<std::uint8_t>(site.lines_used - first_line),
          .first_line = static_cast<std::uint16_t>(first_line)};
  return !replays || cost.line_count == 1;
}

inline HWY_NOINLINE bool work_out_shared_cost(Site& site, Site::Cost& cost, std::uint32_t lowest) {
  const std::uint32_t phase = lowest % 4;
  const bool one_pass = site.bytes <= 4 && site.banking <= Banking::kStore && phase + site.span < kLineBytes;
  const Transactions wavefronts =
      one_pass ? Transactions{1, 1}
               : shared_wavefronts(moved(site.offsets, phase), site.lanes, site.bytes, site.banking);
  cost = {.phase = static_cast<std::uint8_t>(phase),
          .transactions = static_cast<std::uint8_t>(wavefronts.count),
          .ideal = static_cast<std::uint8_t>(wavefronts.ideal)};
  return true;
}

// Where a site keeps the cost of its pattern at an address. Moving by whole words only turns the banks round.
template <Space kSpace>
struct CostPlace {
  std::uint32_t phase, index;

  explicit CostPlace(std::uint64_t lowest)
      : phase(lowest % (kSpace == Space::kShared ? 4 : kLineBytes)), index((phase >> 2 ^ phase << 3) % 32) {}
  bool is_known(const Site& site) const {
    return (site.known_costs >> index & 1) != 0 && site.costs[index].phase == phase;
  }
};

template <Space kSpace>
HWY_INLINE Site::Cost& cost_at(Site& site, std::uint64_t lowest) {
  const CostPlace<kSpace> place(lowest);
  const std::uint32_t index = place.index;
  Site::Cost& cost = site.costs[index];
  if (HWY_UNLIKELY(!place.is_known(site))) {
    const bool lasts = (kSpace == Space::kShared ? work_out_shared_cost : work_out_global_cost)(site, cost, lowest);
    site.known_costs = (site.known_costs & ~(1U << index)) | std::uint32_t{lasts} << index;
  }
  return cost;
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
