// From a memory operation's operands to its data: counts the request, checks it, and tells the observers.
#if defined(LANEWISE_EXEC_REACH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_EXEC_REACH_INL
#undef LANEWISE_EXEC_REACH_INL
#else
#define LANEWISE_EXEC_REACH_INL
#endif

#include <utility>

#include "exec/memory/address.hpp"
#include "exec/memory/pattern-inl.hpp"
#include "exec/worker.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {

HWY_INLINE Site& site_of(const Op& op, const WarpState& warp, Space space = Space::kGlobal) {
  return warp.sites[op.k[kSiteIndex] + static_cast<std::uint32_t>(space)];
}

HWY_INLINE bool is_aligned(const Site& site, std::uint64_t lowest) {
  return site.aligned && (lowest & (site.bytes - 1)) == 0;
}

HWY_INLINE void count(Site& site, const Site::Cost& cost) {
  site.count(site.lane_count, cost.transactions, cost.ideal, cost.l1_sectors);
}

// The next request tends to be as far on again, and the CPU cannot follow so many interleaved streams itself.
HWY_INLINE void prefetch_next(Site& site, std::uint64_t lowest) {
  const std::uint64_t ahead = lowest + 4 * (lowest - std::exchange(site.last_address, lowest));
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));
  __builtin_prefetch(reinterpret_cast<const void*>(ahead + site.span / 2));
  __builtin_prefetch(reinterpret_cast<const void*>(ahead + site.span));
}

HWY_INLINE bool fits_window(const Site& site, std::uint64_t lowest) {
  const std::uint64_t within = lowest - site.window_start;
  return within < site.window_bytes && within + site.span + site.bytes <= site.window_bytes;
}

// What a long operation adds to every lane's register.
HWY_INLINE std::uint64_t long_offset(const Op& op, const Warp& warp) {
  return (warp.read(op.from[1])[0] | std::uint64_t{warp.read(static_cast<Slot>(op.k[kUniformHigh]))[0]} << 32) +
         static_cast<std::int32_t>(op.k[kOffset]);
}

// Whether `difference(first)` is zero in all of `lanes`.
template <class Difference>
HWY_INLINE bool all_zero(LaneMask lanes, Difference&& difference) {
  U32 any = splat(0);
  if (HWY_LIKELY(lanes == kAllLanes))
    for_each_part([&](std::uint32_t at) HWY_ATTR { any = any | difference(at); });
  else
    for_each_part([&](std::uint32_t at)
                      HWY_ATTR { any = any | hn::IfThenElseZero(to_mask(lanes, at), difference(at)); });
  return hn::AllTrue(kWords, any == splat(0));
}

// The address of each lane is `origin` plus its word of `low`.
HWY_INLINE Reach reach_global(const Op& op, WarpState& warp, Site& site, const Lanes& low, std::uint64_t origin,
                              LaneMask lanes) {
  const std::uint64_t lowest = origin + match_pattern(site, low, lanes);
  prefetch_next(site, lowest);
  const std::uint64_t within = lowest - site.window_start;
  site.skew = HWY_LIKELY(within < site.window_bytes) ? site.window_skew : skew_at(warp, lowest);
  Site::Cost& cost = cost_at<Space::kGlobal>(site, lowest + site.skew);
  count(site, cost);
  if ((warp.events & BlockObserver::kGlobalAccesses) != 0) notify_access(warp, site, lowest + site.skew, cost);
  if (HWY_UNLIKELY(warp.reductions->may_overlap(lowest, site.span + site.bytes)) && site.kind != AccessKind::kReduction)
    settle_overlapping_reductions(warp, site, lowest);
  if (HWY_LIKELY(fits_window(site, lowest) && is_aligned(site, lowest)))
    return {site, reinterpret_cast<std::byte*>(lowest), lanes};
  return check_global(op, warp, site, lowest);
}

// Without counting it.
HWY_INLINE Reach locate_shared(const Op& op, WarpState& warp, Site& site, std::uint32_t lowest) {
  const std::uint64_t within = lowest - warp.shared_origin;
  if (HWY_LIKELY(within + site.span + site.bytes <= warp.shared.size() && is_aligned(site, lowest)))
    return {site, warp.shared.data() + within, site.lanes};
  return check_shared(op, warp, site, lowest);
}

HWY_INLINE Reach reach_shared(const Op& op, WarpState& warp, Site& site, const Lanes& low, std::uint32_t origin,
                              LaneMask lanes) {
  const std::uint32_t lowest = origin + match_pattern(site, low, lanes);
  Site::Cost& cost = cost_at<Space::kShared>(site, lowest);
  // Another block's memory is reached over the cluster's network, and takes none of this SM's wavefronts.
  count(site, (lowest ^ warp.shared_origin) >> kRankShift == 0 ? cost : Site::Cost{});
  if (HWY_UNLIKELY((warp.events & BlockObserver::kSharedAccesses) != 0)) notify_access(warp, site, lowest, cost);
  return locate_shared(op, warp, site, lowest);
}

// The addresses of a shared or local operation. They are summed lane by lane, as a register may well be negative.
HWY_INLINE Lanes short_addresses(const Op& op, const WarpState& warp) {
  const Lanes& base = warp.read(op.from[0]);
  const U32 origin = splat(warp.read(op.from[1])[0] + op.k[kOffset]);
  Lanes addresses;
  for_each_part([&](std::uint32_t at)
                    HWY_ATTR { store(hn::ShiftLeftSame(load(base, at), op.k[kScale]) + origin, addresses, at); });
  return addresses;
}

// Calls `visit(lanes)` for each set of lanes that agree in their word of `keys`, shifted right.
template <int kShift, class Visit>
HWY_INLINE void for_each_region(const Lanes& keys, LaneMask lanes, Visit&& visit) {
  do {
    const U32 key = splat(keys[first_lane(lanes)] >> kShift);
    const LaneMask same =
        lanes & lanes_where([&](std::uint32_t at) HWY_ATTR { return hn::ShiftRight<kShift>(load(keys, at)) == key; });
    lanes ^= same;
    visit(same);
  } while (HWY_UNLIKELY(lanes != 0));
}

// Calls `use(reach)`, once unless some lanes go to another block of the cluster or far astray.
template <class Use>
HWY_INLINE void access_shared(const Op& op, WarpState& warp, Site& site, const Lanes& addresses, LaneMask lanes,
                              Use&& use) {
  const std::uint64_t requests = site.traffic.requests;
  for_each_region<kRankShift>(addresses, lanes,
                              [&](LaneMask same) HWY_ATTR { use(reach_shared(op, warp, site, addresses, 0, same)); });
  site.traffic.requests = requests + 1;
}

// Calls `use(reach)` for each 4 GB region of global memory that the lanes reach, and with `kGenericToo` for shared
// memory, and `use_local(site, addresses, lanes)` for local memory.
template <bool kGenericToo, class Use, class UseLocal>
HWY_INLINE void access_long(const Op& op, WarpState& warp, LaneMask lanes, Use&& use, UseLocal&& use_local) {
  const Lanes* low = &warp.read(op.from[0]);
  const Lanes* high = &warp.read(static_cast<Slot>(op.k[kBaseHigh]));
  const std::uint64_t offset = long_offset(op, warp);
  Site& site = site_of(op, warp);
  const std::uint64_t requests = site.traffic.requests;
  // A load may overwrite its own address, but only in lanes that are done with.
  for_each_region<0>(*high, lanes, [&](LaneMask same) HWY_ATTR {
    const std::uint32_t first = first_lane(same);
    const std::uint64_t origin = (std::uint64_t{(*high)[first]} << 32) + offset;
    const std::uint64_t window = (origin + (*low)[first]) >> 32;
    if (kGenericToo && window == kSharedWindow)
      access_shared(op, warp, site_of(op, warp, Space::kShared), moved(*low, origin), same, use);
    else if (kGenericToo && window == kLocalWindow)
      use_local(site_of(op, warp, Space::kLocal), moved(*low, origin), same);
    else
      use(reach_global(op, warp, site, *low, origin, same));
  });
  site.traffic.requests = std::min(site.traffic.requests, requests + 1);
}

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
